#include "sources/files/capture_reader.h"

#include <sodium.h>

#include <algorithm>

#include "base/text.h"

namespace qeep {
namespace {

// In bytes, and in samples. Each read costs one write to the ledger.
constexpr std::size_t kLargestFileRead = 8 * kMiB;
constexpr std::size_t kLongestStart = 8 * kMiB;

Result<SecretBytes> read_range(OpenFile& file, std::uint64_t offset, std::size_t size) {
  SecretBytes bytes;
  bytes.drop_back(size - QEEP_TRY(file.read(offset, bytes.extend(size))));
  return bytes;
}

// In constant time. sodium_memcmp alone would take longer than the read.
bool same_bytes(ByteView a, ByteView b) {
  if (a.size() != b.size()) return false;
  int differs = 0;
  std::size_t at = 0;
  for (; at + crypto_verify_64_BYTES <= a.size(); at += crypto_verify_64_BYTES) {
    differs |= crypto_verify_64(a.data() + at, b.data() + at);
  }
  return (differs | sodium_memcmp(a.data() + at, b.data() + at, a.size() - at)) == 0;
}

}  // namespace

Result<std::optional<CaptureReader>> CaptureReader::identify(OpenFile& file,
                                                             const SampleEncoding& encoding) {
  const std::size_t needed = CaptureId::head_size(encoding.bits);
  const std::unique_ptr<Decoder> decoder = make_decoder(encoding);
  SecretBytes start;
  SecretBytes head;
  while (head.size() < needed) {
    if (start.size() >= kLongestStart) {
      return bad_input("its first {} hold too few samples; check the format",
                       format_size(kLongestStart));
    }
    const SecretBytes bytes = QEEP_TRY(read_range(file, start.size(), kCaptureStartBytes));
    if (start.empty()) QEEP_TRY(check_capture_start(bytes, encoding));
    start.append(bytes);
    const Status decoded = decoder->feed(bytes, head);
    if (head.size() >= needed) break;
    if (!decoded) return decoded.error();
    if (bytes.size() == kCaptureStartBytes) continue;
    (void)decoder->finish(head);  // A file that is still being written may end anywhere.
    if (head.size() < needed) return std::nullopt;
  }
  return CaptureReader{encoding, CaptureId::of(head, encoding.bits), std::move(start)};
}

Result<bool> CaptureReader::is_in(OpenFile& file) const {
  const SecretBytes start = QEEP_TRY(read_range(file, 0, start_.size()));
  return same_bytes(start, start_);
}

void CaptureReader::skip_to(std::uint64_t sample) {
  skip_to_ = std::max(skip_to_, sample);
  const std::optional<SeekPoint> point = seek_point(encoding_, skip_to_);
  if (!point || point->sample <= sample_) return;
  decoder_ = make_decoder(encoding_, *point);
  byte_ = point->byte;
  sample_ = point->sample;
}

Result<std::optional<CaptureReader::Piece>> CaptureReader::read(OpenFile& file,
                                                                std::size_t wanted) {
  const std::uint64_t samples =
      std::min<std::uint64_t>(wanted + (skip_to_ - std::min(skip_to_, sample_)), kLargestFileRead);
  const std::size_t size = std::min<std::uint64_t>(
      samples * 64 * kKiB / max_samples(encoding_, 64 * kKiB) + 1, kLargestFileRead);
  // Before and after, since another capture can be copied over the file at any moment. Spending
  // its content under this id would let it be spent again under its own.
  if (!QEEP_TRY(is_in(file))) return std::nullopt;
  const SecretBytes bytes = QEEP_TRY(read_range(file, byte_, size));
  if (!QEEP_TRY(is_in(file))) return std::nullopt;

  Piece piece{.first = sample_, .at_end = bytes.size() < size};
  if (const Status decoded = decoder_->feed(bytes, piece.samples); !decoded) {
    piece.flaw = decoded.error();
    piece.at_end = true;
  } else if (const Status ended = piece.at_end ? decoder_->finish(piece.samples) : Ok{}; !ended) {
    piece.flaw = unavailable("{}", ended.error().message);  // It may still be being written.
  }
  byte_ += bytes.size();
  sample_ += piece.samples.size();

  const std::size_t skipped = std::clamp(skip_to_, piece.first, sample_) - piece.first;
  piece.samples.drop_front(skipped);
  piece.first += skipped;
  return piece;
}

Result<SecretBytes> CaptureReader::read_block(OpenFile& file, std::uint64_t end, std::size_t count,
                                              const std::stop_token& stop) {
  skip_to(end - std::min<std::uint64_t>(end, 2 * count));
  SecretBytes block;
  for (bool at_end = false; !at_end && sample_ < end;) {
    const std::optional<Piece> piece = QEEP_TRY(read(file, count / 4));
    if (!piece || stop.stop_requested()) return unavailable("the file changed meanwhile");
    block.append(piece->samples);
    at_end = piece->at_end;
  }
  block.drop_back(std::min<std::uint64_t>(block.size(), sample_ - std::min(sample_, end)));
  block.drop_front(block.size() - std::min(block.size(), count));
  return block;
}

}  // namespace qeep
