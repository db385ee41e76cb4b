// Capture formats: the bytes of a file go in, and samples, one a byte, come out.
//
// A format yields words, and a word yields samples. Usually a word is one sample. A wider word is
// split into bytes, the most significant first, or reduced to chosen bits. So the same values give
// the same samples in every format, and a value that does not fit is an error, never masked.
//
// Decoders stream in bounded memory, and their results do not depend on how the input is cut. One
// thread owns each. They wipe what they buffer. Those for text do not take constant time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"
#include "base/secret_bytes.h"
#include "sources/formats/text_position.h"

namespace qeep {

enum class Format : std::uint8_t { kRaw, kPacked, kHex, kBits, kDecimal, kBase64, kAnuJson };
enum class ByteOrder : std::uint8_t { kBig, kLittle };

std::string_view name_of(Format format);
Result<Format> parse_format(std::string_view name);
std::string_view name_of(ByteOrder order);
Result<ByteOrder> parse_byte_order(std::string_view name);

struct SampleEncoding {
  Format format = Format::kRaw;
  bool format_given = false;  // By the user.
  int bits = 8;               // In a sample: 1 to 8.
  int word_bits = 8;          // 8, 16, ... 64.
  // Of a wide word. `raw` and `base64` need it; `hex` and `anu-json` are big-endian without it.
  std::optional<ByteOrder> byte_order;
  // Makes a sample of the `bits` bits of each word from this one up. Bit 0 is the least
  // significant.
  std::optional<int> low_bit;

  bool operator==(const SampleEncoding&) const = default;
};

// The same for two encodings that read a file alike. The state database holds it.
std::string signature_of(const SampleEncoding& encoding);

// The functions below take only encodings that pass.
Status validate(const SampleEncoding& encoding);

// All that a decoder of text knows when it is between two values.
struct TextState {
  formats::TextPosition position;
  int word_bits = 8;  // A header may have set it.
};

class Decoder {
 public:
  virtual ~Decoder() = default;

  // Appends to `samples`, up to the first error. An error gives its position and is the last
  // word: every later call returns it again.
  Status feed(ByteView input, SecretBytes& samples);
  // Ends the input, and appends what only the end could complete.
  Status finish(SecretBytes& samples);
  // Something when a new decoder could take over from here. Nothing for the binary formats.
  virtual std::optional<TextState> rest_state() const { return std::nullopt; }

 private:
  virtual Status decode(ByteView input, SecretBytes& samples) = 0;
  virtual Status decode_end(SecretBytes& samples) = 0;

  Status status_ = Ok{};
};

// A byte offset where decoding can start, and the index of the first sample there.
struct SeekPoint {
  std::uint64_t byte = 0;
  std::uint64_t sample = 0;
  std::optional<TextState> text;  // For text, except at its start.
};

// The last such point at or before `sample`. Those of text are known only once it is decoded.
std::optional<SeekPoint> seek_point(const SampleEncoding& encoding, std::uint64_t sample);
// An upper bound on the samples in the first `bytes` of a file; exact where there are seek points.
std::uint64_t max_samples(const SampleEncoding& encoding, std::uint64_t bytes);

std::unique_ptr<Decoder> make_decoder(const SampleEncoding& encoding, SeekPoint start = {});

inline constexpr std::size_t kCaptureStartBytes = 4 * kKiB;

// Refuses compressed files and archives, which would pass the live tests, and text for which no
// format was given. `start` is the file's first kCaptureStartBytes, or all of a shorter one.
Status check_capture_start(ByteView start, const SampleEncoding& encoding);

}  // namespace qeep
