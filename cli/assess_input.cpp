#include "cli/assess_input.h"

#include <openssl/evp.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/files.h"
#include "base/handle.h"
#include "base/text.h"

namespace qeep::cli {
namespace {

constexpr std::size_t kCaptureReadSize = 256 * kKiB;

class FileDigest {
 public:
  FileDigest() { QEEP_CHECK(context_ && EVP_DigestInit(context_.get(), EVP_sha256()) == 1); }

  void add(ByteView bytes) {
    QEEP_CHECK(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
  }
  std::string finish() {
    std::array<std::uint8_t, 32> digest{};
    QEEP_CHECK(EVP_DigestFinal(context_.get(), digest.data(), nullptr) == 1);
    return to_hex(digest);
  }

 private:
  Handle<EVP_MD_CTX, EVP_MD_CTX_free> context_{EVP_MD_CTX_new()};
};

// Decodes the chosen part of a file. A fault after it, or in binary data before it, does not count.
class ChosenPart {
 public:
  ChosenPart(const CaptureInput& input, CaptureScan& scan) : input_{&input}, scan_{&scan} {
    const SeekPoint start = seek_point(input.encoding, input.offset).value_or(SeekPoint{});
    decoder_ = make_decoder(input.encoding, start);
    bytes_to_skip_ = start.byte;
    samples_to_skip_ = input.offset - start.sample;
  }

  bool complete() const { return taken_ == input_->samples; }

  Status feed(ByteView bytes) {
    if (complete()) return Ok{};
    return pass_on(decoder_->feed(skip(bytes, bytes_to_skip_), decoded_));
  }

  Status finish() {
    QEEP_TRY(pass_on(decoder_->finish(decoded_)));
    if (taken_ == 0 && input_->offset != 0) {
      return bad_input("it ends before sample {}; lower --offset", format_count(input_->offset));
    }
    if (!input_->samples || complete()) return Ok{};
    return bad_input("it has {} of the {} samples asked for; lower --samples", format_count(taken_),
                     format_count(*input_->samples));
  }

 private:
  static ByteView skip(ByteView bytes, std::uint64_t& left) {
    const std::uint64_t count = std::min<std::uint64_t>(left, bytes.size());
    left -= count;
    return bytes.subspan(count);
  }

  Status pass_on(Status status) {
    ByteView samples = skip(decoded_, samples_to_skip_);
    if (input_->samples) {
      samples = samples.first(std::min<std::uint64_t>(samples.size(), *input_->samples - taken_));
    }
    scan_->add(samples);
    taken_ += samples.size();
    decoded_.clear();
    return complete() ? Ok{} : std::move(status);
  }

  const CaptureInput* input_;
  CaptureScan* scan_;
  std::unique_ptr<Decoder> decoder_;
  SecretBytes decoded_;
  std::uint64_t bytes_to_skip_ = 0;
  std::uint64_t samples_to_skip_ = 0;
  std::uint64_t taken_ = 0;
};

// Reads until `at_least` bytes have come, or the end.
Result<ByteView> read_at_least(int fd, MutableBytes buffer, std::size_t at_least) {
  std::size_t filled = 0;
  for (std::size_t count = 1; count != 0 && filled < at_least; filled += count) {
    count = QEEP_TRY(read_some(fd, buffer.subspan(filled)));
  }
  return buffer.first(filled);
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const bool special = c == '"' || c == '\\' || std::iscntrl(static_cast<unsigned char>(c)) != 0;
    quoted += special ? fmt::format("\\u{:04x}", static_cast<int>(c)) : std::string{c};
  }
  return quoted + '"';
}

std::vector<std::string> encoding_lines(const SampleEncoding& encoding) {
  std::vector lines{fmt::format("format = \"{}\"", name_of(encoding.format)),
                    fmt::format("bits = {}", encoding.bits)};
  if (encoding.word_bits != 8) lines.push_back(fmt::format("word_bits = {}", encoding.word_bits));
  if (encoding.byte_order) {
    lines.push_back(fmt::format("byte_order = \"{}\"", name_of(*encoding.byte_order)));
  }
  if (encoding.low_bit) lines.push_back(fmt::format("low_bit = {}", *encoding.low_bit));
  return lines;
}

report::CaptureFile describe_capture(const CaptureInput& input, bool regular) {
  report::CaptureFile file{.name = input.path == "-" ? "standard input" : input.path,
                           .format = std::string{name_of(input.encoding.format)},
                           .offset = input.offset,
                           .encoding_lines = encoding_lines(input.encoding)};
  // The daemon reads a file from its start, which says little for a part that was chosen.
  if (input.path != "-" && (!regular || (input.offset == 0 && !input.samples))) {
    file.source_lines = {
        "[[source]]", "name = \"qrng\"", fmt::format("kind = \"{}\"", regular ? "file" : "device"),
        "path = " +
            toml_string(
                std::filesystem::weakly_canonical(std::filesystem::absolute(input.path)).string())};
  }
  return file;
}

Result<report::CaptureFile> scan_open_capture(int fd, const CaptureInput& input, CaptureScan& scan,
                                              const std::function<void(double)>& progress) {
  struct stat about{};
  QEEP_CHECK(fstat(fd, &about) == 0);
  if (S_ISCHR(about.st_mode) && !input.samples) {
    return bad_input("a device has no end; say how much to read, as with --samples 1000000");
  }
  const bool regular = S_ISREG(about.st_mode);
  report::CaptureFile file = describe_capture(input, regular);
  FileDigest digest;
  ChosenPart part{input, scan};
  SecretBytes buffer{kCaptureReadSize};
  while (regular || !part.complete()) {
    const ByteView bytes =
        QEEP_TRY(read_at_least(fd, buffer, file.bytes == 0 ? kCaptureStartBytes : 1));
    if (bytes.empty()) break;
    if (file.bytes == 0) {
      QEEP_TRY(check_capture_start(bytes.first(std::min(bytes.size(), kCaptureStartBytes)),
                                   input.encoding));
    }
    QEEP_TRY(part.feed(bytes));
    digest.add(bytes);
    file.bytes += bytes.size();
    if (about.st_size > 0) {
      progress(static_cast<double>(file.bytes) / static_cast<double>(about.st_size));
    }
  }
  QEEP_TRY(part.finish());
  file.sha256 = digest.finish();
  return file;
}

}  // namespace

Result<report::CaptureFile> scan_capture(const CaptureInput& input, CaptureScan& scan,
                                         const std::function<void(double)>& progress) {
  const Fd file = QEEP_TRY(open_input(input.path));
  return scan_open_capture(file.get(), input, scan, progress).at(printable(input.path));
}

}  // namespace qeep::cli
