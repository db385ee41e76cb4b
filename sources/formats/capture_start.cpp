// Tells from its first bytes that a file is not what it was said to be.
#include <algorithm>
#include <array>
#include <bitset>

#include "sources/formats/decoder.h"
#include "sources/formats/text_decoder.h"

namespace qeep {
namespace {

using namespace std::string_view_literals;

struct Magic {
  std::string_view kind;
  std::size_t offset;
  std::string_view bytes;
};

// Each has four bytes or more, so fewer than one random file in 2^29 is refused.
constexpr std::array kMagicNumbers{
    Magic{"bzip2", 4, "1AY&SY"},          Magic{"xz", 0, "\xfd\x37zXZ\0"sv},
    Magic{"zstd", 0, "\x28\xb5\x2f\xfd"}, Magic{"lz4", 0, "\x04\x22\x4d\x18"},
    Magic{"lzip", 0, "LZIP\x01"},         Magic{"lzma", 0, "\x5d\0\0\x80\0"sv},
    Magic{"zip", 0, "PK\x03\x04"},        Magic{"7z", 0, "7z\xbc\xaf\x27\x1c"},
    Magic{"rar", 0, "Rar!\x1a\x07"},      Magic{"tar", 257, "ustar"},
};

// Its magic number is short, so the reserved flags and the compression level (RFC 1952) count too.
bool is_gzip(ByteView start) {
  return start.size() >= 10 && text_of(start).starts_with("\x1f\x8b\x08") && start[3] < 32 &&
         (start[8] & ~6) == 0;
}

std::optional<std::string_view> container_of(ByteView start) {
  if (is_gzip(start)) return "gzip";
  for (const Magic& magic : kMagicNumbers) {
    if (start.size() > magic.offset &&
        text_of(start).substr(magic.offset).starts_with(magic.bytes)) {
      return magic.kind;
    }
  }
  return std::nullopt;
}

// No control characters, and no more bytes past ASCII than a title might have.
bool could_be_text(ByteView start) {
  const auto is_control = [](int c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; };
  const std::size_t high = std::ranges::count_if(start, [](int c) { return c > '~'; });
  return std::ranges::none_of(start, is_control) && high <= 3 + start.size() / 20;
}

bool is_utf16_text(ByteView start) {
  return formats::starts_as_utf16(text_of(start)) && start.size() >= 16 &&
         static_cast<std::size_t>(std::ranges::count(start, 0)) >= start.size() * 2 / 5;
}

bool decodes_as(Format format, ByteView start, std::size_t fewest_samples) {
  const auto decoder = make_decoder({.format = format,
                                     .bits = format == Format::kBits ? 1 : 8,
                                     .word_bits = format == Format::kDecimal ? 64 : 8});
  SecretBytes samples;
  if (!decoder->feed(start, samples)) return false;
  (void)decoder->finish(samples);  // `start` may end anywhere.
  return samples.size() >= fewest_samples;
}

// A narrow distribution of raw samples can lie among the printable characters. It has no line ends,
// and too few values to fill an alphabet.
std::optional<Format> text_format_of(ByteView start, bool has_lines) {
  const std::string_view text = text_of(start);
  if (text.find("\"success\"") != std::string_view::npos ||
      text.find("\"data\"") != std::string_view::npos) {
    if (text.find('{') != std::string_view::npos) return Format::kAnuJson;
  }
  std::bitset<256> values;
  for (const std::uint8_t byte : start) values.set(byte);
  for (const auto& [format, fewest] : {std::pair{Format::kBits, 2U},
                                       {Format::kDecimal, 2U},
                                       {Format::kHex, 12U},
                                       {Format::kBase64, 32U}}) {
    if (!has_lines && values.count() < fewest) continue;
    if (decodes_as(format, start, has_lines ? 1 : 1 + start.size() / 8)) return format;
  }
  return std::nullopt;
}

}  // namespace

Status check_capture_start(ByteView start, const SampleEncoding& encoding) {
  if (const auto kind = container_of(start)) {
    return bad_input("this is a {} file, not samples; unpack it and use what it holds", *kind);
  }
  if (encoding.format_given) return Ok{};
  if (is_utf16_text(start)) return formats::utf16_error();
  if (!could_be_text(start)) return Ok{};

  const bool has_lines = std::ranges::any_of(text_of(start), formats::is_line_end) &&
                         std::ranges::any_of(text_of(start), [](char c) { return c >= '0'; });
  if (const auto format = text_format_of(start, has_lines)) {
    return bad_input(
        "this looks like text in the format {0}; set format = \"{0}\" (--format {0}), "
        "or raw if each byte is a sample",
        name_of(*format));
  }
  if (!has_lines) return Ok{};
  return bad_input(
      "this looks like text; set format (--format) to hex, bits, decimal, base64 or "
      "anu-json, or to raw if each byte is a sample");
}

}  // namespace qeep
