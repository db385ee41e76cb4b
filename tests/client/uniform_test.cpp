#include "client/uniform.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "tests/support/support.h"

namespace qeep::client {
namespace {

Uniform::Candidate candidate_of(const Uniform& uniform, std::uint64_t number) {
  Bytes word(uniform.word_size());
  for (std::size_t i = word.size(); i-- > 0; number >>= 8) {
    word[i] = static_cast<std::uint8_t>(number);
  }
  return uniform.from_word(word);
}

TEST(Uniform, EveryValueHasTheSameNumberOfWords) {
  for (const std::uint64_t count : {1, 2, 3, 6, 10, 15, 16, 17, 62, 94, 256, 257, 4095, 4097}) {
    const Uniform uniform{count - 1};
    const std::uint64_t words = std::uint64_t{1} << (8 * uniform.word_size());
    std::vector<std::uint64_t> seen(count);
    for (std::uint64_t word = 0; word < words; ++word) {
      const auto [value, kept] = candidate_of(uniform, word);
      if (kept) ++seen.at(value);
    }
    ASSERT_THAT(seen, testing::Each(words / count)) << count;
  }
}

RC_GTEST_PROP(Uniform, TheWholeRangeIsTheWordItself, (std::uint64_t word)) {
  const Uniform::Candidate candidate = candidate_of(Uniform{UINT64_MAX}, word);
  RC_ASSERT(candidate.kept && candidate.value == word);
}

RC_GTEST_PROP(Uniform, TheLastWordGivesTheLargestValue, (std::uint64_t largest)) {
  const Uniform::Candidate candidate = candidate_of(Uniform{largest}, UINT64_MAX);
  RC_ASSERT(candidate.kept && candidate.value == largest);
}

// Without rejection, multiples of 3 would come half of the time.
TEST(Uniform, AWideRangeDrawsAgainForWhatItRejects) {
  std::vector<std::uint64_t> values(30'000);
  std::uint64_t seed = 0;
  std::size_t drawn = 0;
  ASSERT_TRUE(Uniform{3 * (std::uint64_t{1} << 62) - 1}.fill(values, [&](MutableBytes words) {
    std::ranges::copy(test::simulated(words.size(), ++seed), words.begin());
    drawn += words.size();
    return true;
  }));
  const auto thirds = std::ranges::count(values, 0, [](auto value) { return value % 3; });
  EXPECT_NEAR(static_cast<double>(thirds), 10'000, 400);
  EXPECT_NEAR(static_cast<double>(drawn), 8 * 40'000, 8 * 600);
  EXPECT_FALSE(Uniform{5}.fill(values, [](MutableBytes) { return false; }));
}

}  // namespace
}  // namespace qeep::client
