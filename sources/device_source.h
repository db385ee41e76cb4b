#pragma once

#include "base/bytes.h"
#include "sources/formats/decoder.h"
#include "sources/io/stream_reader.h"
#include "sources/source.h"

namespace qeep {

// A character device, a serial port or a FIFO. It is opened again after any fault.
class DeviceSource final : public Source {
 public:
  DeviceSource(std::string path, Encoding encoding, std::optional<std::uint32_t> baud)
      : path_{std::move(path)}, encoding_{encoding}, baud_{baud} {}

  static bool is_standard_baud(std::uint32_t baud);

  Pulled pull(Demand demand, Moment now) override;
  SourceFacts facts() const override { return {.reader = reader_name_}; }
  bool look_around() override { return reader_ && !was_replaced(); }
  Watch watch(bool idle) const override;

 private:
  std::optional<Stall> open_device();
  bool was_replaced() const;
  Stall close_device(Stall::Kind kind, const Error& error);

  std::string path_;
  Encoding encoding_;
  std::optional<std::uint32_t> baud_;
  std::unique_ptr<StreamReader> reader_;
  std::string_view reader_name_;
  std::pair<std::uint64_t, std::uint64_t> node_;  // The device and inode that path_ named.
  std::unique_ptr<Decoder> decoder_;              // Null until the first bytes have been checked.
  SecretBytes undecoded_;
};

}  // namespace qeep
