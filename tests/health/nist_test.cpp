// Agreement with NIST's reference tool on its sample captures.
#include <nlohmann/json.hpp>

#include "health/assessment.h"
#include "tests/support/support.h"

namespace qeep {
namespace {

using Json = nlohmann::json;

const Json& nist_results() {
  static const auto results = Json::parse(test::read_bytes(test::data_path("nist/expected.json")));
  return results;
}

void expect_near(std::optional<double> found, const Json& expected, double tolerance = 1e-9) {
  ASSERT_EQ(found.has_value(), !expected.is_null());
  if (found) {
    EXPECT_NEAR(*found, expected.get<double>(), tolerance);
  }
}

void expect_estimates(const Estimates& found, const Json& expected) {
  for (std::size_t i = 0; i < found.size(); ++i) {
    const std::string key{info_of(static_cast<Estimator>(i)).key};
    SCOPED_TRACE(key);
    expect_near(found[i], expected.at(key));
  }
}

class NistFile : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    QEEP_NEED_DATA("nist");
    samples_ = test::read_bytes(test::data_path(std::string{"nist/"} + GetParam()));
    expected_ = nist_results()["files"].at(GetParam());
    bits_ = expected_["bits_per_symbol"];
  }

  Bytes samples_;
  Json expected_;
  int bits_ = 0;
};
INSTANTIATE_TEST_SUITE_P(All, NistFile,
                         testing::Values("biased-random-bits.bin", "biased-random-bytes.bin",
                                         "data.pi.bin", "normal.bin", "rand1_short.bin",
                                         "rand4_short.bin", "rand8_short.bin", "ringOsc-nist.bin",
                                         "truerand_1bit.bin", "truerand_4bit.bin",
                                         "truerand_8bit.bin"));

TEST_P(NistFile, EveryEstimatorAgrees) {
  const Assessment found = test::must(assess(samples_, bits_, {.threads = 2}));
  EXPECT_EQ(found.distinct, expected_["distinct_symbols"]);
  expect_estimates(found.literal, expected_["literal"]);
  ASSERT_EQ(found.bitstring.has_value(), !expected_["bitstring"].is_null());
  if (found.bitstring) expect_estimates(*found.bitstring, expected_["bitstring"]);
  expect_near(found.h_original, expected_["h_original"]);
  expect_near(found.h_bitstring, expected_["h_bitstring"]);
  expect_near(found.h_assessed, expected_["h_assessed"]);
}

}  // namespace
}  // namespace qeep
