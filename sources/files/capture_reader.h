#pragma once

#include <stop_token>

#include "sources/files/file_set.h"
#include "sources/files/ledger.h"
#include "sources/formats/decoder.h"

namespace qeep {

// A place in one capture's samples. It holds no descriptor: each read is given the file afresh,
// and makes sure that it still is this capture.
class CaptureReader {
 public:
  // Nothing if the file has too few samples to be told from others. Bad input means that its
  // content is wrong.
  static Result<std::optional<CaptureReader>> identify(OpenFile& file,
                                                       const SampleEncoding& encoding);

  struct Piece {
    std::uint64_t first = 0;  // The index of its first sample.
    SecretBytes samples;
    bool at_end = false;
    std::optional<Error> flaw;  // What is wrong with the file just after these samples.
  };

  const CaptureId& id() const { return id_; }
  std::uint64_t byte_offset() const { return byte_; }
  // Only ever forwards.
  void skip_to(std::uint64_t sample);
  // About `wanted` samples, or none while text is being skipped. Nothing if the file now holds
  // another capture.
  Result<std::optional<Piece>> read(OpenFile& file, std::size_t wanted);

  // The last `count` samples before sample `end`, or before the file's end if that comes sooner.
  Result<SecretBytes> read_block(OpenFile& file, std::uint64_t end, std::size_t count,
                                 const std::stop_token& stop);

 private:
  CaptureReader(const SampleEncoding& encoding, CaptureId id, SecretBytes start)
      : encoding_{encoding}, id_{std::move(id)}, start_{std::move(start)} {}

  Result<bool> is_in(OpenFile& file) const;

  SampleEncoding encoding_;
  CaptureId id_;
  SecretBytes start_;  // The bytes that the id came from.
  std::unique_ptr<Decoder> decoder_ = make_decoder(encoding_);
  std::uint64_t byte_ = 0;
  std::uint64_t sample_ = 0;  // The index of the decoder's next sample.
  std::uint64_t skip_to_ = 0;
};

}  // namespace qeep
