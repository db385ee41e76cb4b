// Reads the capture that `qeep assess` is given.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "health/capture_scan.h"
#include "report/capture_report.h"
#include "sources/formats/decoder.h"

namespace qeep::cli {

struct CaptureInput {
  std::string path;
  SampleEncoding encoding;
  std::uint64_t offset = 0;  // The part to assess, in samples.
  std::optional<std::uint64_t> samples;
};

// Feeds the chosen part to `scan`, and describes the file. A regular file is hashed whole, and a
// stream as far as it was read. `progress` is told the part of a regular file that has been read.
Result<report::CaptureFile> scan_capture(const CaptureInput& input, CaptureScan& scan,
                                         const std::function<void(double)>& progress);

}  // namespace qeep::cli
