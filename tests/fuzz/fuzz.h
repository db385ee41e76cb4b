// One libFuzzer program for all of our parsers; scripts/fuzz runs it.
//
// A Parser object joins a check to a target, so a new parser needs only a new file in this folder.
// Parsers may share a target: an input's first byte chooses among them. A check takes its options
// from the next bytes, and states with QEEP_CHECK what must hold for every input.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace qeep::fuzz {

using Texts = std::vector<std::string>;

class Input {
 public:
  explicit Input(ByteView bytes) : rest_{text_of(bytes)} {}

  // These take from the front. Past the end they give 0, or fewer bytes.
  std::uint8_t byte() { return rest_.empty() ? 0 : take(1)[0]; }
  std::string_view take(std::size_t count);
  std::string_view until(char mark);  // Takes the mark too.

  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

struct Parser {
  Parser(const char* target_name, void (*check_input)(Input), Texts (*make_seeds)(),
         const char* dictionary = "", int short_runs = 10'000) noexcept;

  const char* target;
  void (*check)(Input);
  Texts (*seeds)();
  const char* words;  // For the fuzzer to insert, with spaces between them.
  int runs;           // Its share of the short pass: a few seconds' worth.
};

// The bytes that lead a seed, for Input::byte().
std::string options(std::initializer_list<int> bytes);

// `text` in at most 64 pieces, cut as `seed` says. Each has a block of its own, so that ASan sees a
// read past its end.
std::vector<Bytes> pieces_of(std::string_view text, std::uint8_t seed);

// `name` in a folder that lasts as long as the run.
std::string scratch_path(std::string_view name);

// Whether there is a value. If not, there must be a message.
template <typename T, typename E>
bool accepted(const Result<T, E>& result) {
  QEEP_CHECK(result.ok() || !result.error().message.empty());
  return result.ok();
}

}  // namespace qeep::fuzz
