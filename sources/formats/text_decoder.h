#pragma once

#include <string_view>

#include "sources/formats/decoder.h"

namespace qeep::formats {

inline bool starts_as_utf16(std::string_view text) {
  return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
}
inline Error utf16_error() {
  return bad_input("the file is UTF-16 text; save it as UTF-8 or ASCII");
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_letter(char c) { return is_lower(static_cast<char>(c | ' ')); }
constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

// What stands between values in every text format: white space, and the punctuation of lists.
inline constexpr std::string_view kSeparators = " \t\v\f,;|\"'[](){}";

// How a message names a character.
std::string describe_character(char c);

// Counts lines, whether they end in LF, CR or both, and columns.
class TextPosition {
 public:
  void advance(char c) {
    if (is_line_end(last_) && (last_ != '\r' || c != '\n')) {
      ++line_;
      column_ = 0;
    }
    ++column_;
    last_ = c;
  }
  // Of the last character.
  std::string text() const { return fmt::format("line {}, column {}", line_, column_); }

 private:
  std::uint64_t line_ = 1;
  std::uint64_t column_ = 0;
  char last_ = 0;
};

// Passes on the characters of a text's data, and leaves out a byte order mark, the title lines
// above the data, and comments from # to the end of a line.
class TextDecoder : public Decoder {
 protected:
  // Each returns false after a call of fail(). Every line ends in one '\n' or more.
  virtual bool take(char c, SecretBytes& samples) = 0;
  virtual Status take_end(SecretBytes& samples) = 0;
  // Asked of each short line above the data that holds a letter or digit.
  virtual bool is_title(std::string_view line) = 0;

  bool fail(Error error);
  void begin_comment() { in_comment_ = true; }

 private:
  Status decode(ByteView input, SecretBytes& samples) final;
  Status decode_end(SecretBytes& samples) final;
  Status settle_line(SecretBytes& samples);
  Status decode_data(std::string_view text, SecretBytes& samples);

  SecretBytes line_;  // Above the data: the line that may be a title.
  bool at_start_ = true;
  bool in_data_ = false;
  bool in_comment_ = false;
  std::string comment_start_;
  int titles_ = 0;
  TextPosition position_;
  Status failure_ = Ok{};
};

}  // namespace qeep::formats
