// The JSON form of an assessment, which the state database holds and the reports print.
#include <algorithm>
#include <numeric>

#include "base/json.h"
#include "health/block_figures.h"

namespace qeep {
namespace {

// One field for each estimator.
struct EstimatesJson {
  Estimates values;

  static void visit_all(auto& estimates, const auto& visit) {
    for (std::size_t i = 0; i < estimates.size(); ++i) {
      visit(info_of(static_cast<Estimator>(i)).key, estimates[i]);
    }
  }
  void each_field(const auto& visit) { visit_all(values, visit); }
  void each_field(const auto& visit) const { visit_all(values, visit); }
};

struct FiguresJson {
  int distinct_symbols = 0;
  EstimatesJson literal;
  std::optional<EstimatesJson> bitstring;
  double h_original = 0;
  std::optional<double> h_bitstring;
  double h_assessed = 0;
  std::string lowest_estimator;
  // Not with an assessment alone.
  json::IfAny<std::uint64_t> samples;
  json::IfAny<int> bits_per_symbol;
  json::IfAny<std::vector<double>> shares;
  json::IfAny<std::vector<double>> autocorrelation;
  QEEP_FIELDS(distinct_symbols, literal, bitstring, h_original, h_bitstring, h_assessed,
              lowest_estimator, samples, bits_per_symbol, shares, autocorrelation)
};

FiguresJson json_form_of(const Assessment& assessment) {
  FiguresJson form{.distinct_symbols = assessment.distinct,
                   .literal = {assessment.literal},
                   .h_original = assessment.h_original,
                   .h_bitstring = assessment.h_bitstring,
                   .h_assessed = assessment.h_assessed};
  if (assessment.bitstring) form.bitstring = {*assessment.bitstring};
  form.lowest_estimator = fmt::format("{}.{}", assessment.limit_on_bits ? "bitstring" : "literal",
                                      info_of(assessment.limit).key);
  return form;
}

Assessment assessment_in(const FiguresJson& form) {
  Assessment assessment{.samples = *form.samples,
                        .bits = *form.bits_per_symbol,
                        .distinct = form.distinct_symbols,
                        .literal = form.literal.values,
                        .h_original = form.h_original,
                        .h_bitstring = form.h_bitstring,
                        .h_assessed = form.h_assessed};
  if (form.bitstring) assessment.bitstring = form.bitstring->values;
  const std::string& lowest = form.lowest_estimator;
  assessment.limit_on_bits = lowest.starts_with("bitstring.");
  for (std::size_t i = 0; i < kEstimatorCount; ++i) {
    const auto which = static_cast<Estimator>(i);
    if (lowest.substr(lowest.find('.') + 1) == info_of(which).key) assessment.limit = which;
  }
  return assessment;
}

bool all_within(const std::optional<std::vector<double>>& values, double least, double most) {
  return values && std::ranges::all_of(*values, [&](double x) { return x >= least && x <= most; });
}

// These set a chart's scale, or are computed with as integers.
bool is_possible(const FiguresJson& form) {
  return form.samples >= 1U && form.bits_per_symbol >= 1 && form.bits_per_symbol <= 8 &&
         form.distinct_symbols >= 1 && form.distinct_symbols <= 256 &&
         all_within(form.autocorrelation, -2, 2) && all_within(form.shares, 0, 1) &&
         (form.shares->empty() || std::reduce(form.shares->begin(), form.shares->end()) >= 0.5);
}

}  // namespace

std::string encode_assessment(const Assessment& assessment) {
  return json::encode(json_form_of(assessment));
}

std::string encode_figures(const BlockFigures& figures) {
  FiguresJson form = json_form_of(figures.assessment);
  form.samples = figures.assessment.samples;
  form.bits_per_symbol = figures.assessment.bits;
  form.shares = figures.shares;
  form.autocorrelation = figures.autocorrelation;
  return json::encode(form);
}

Result<BlockFigures> decode_figures(std::string_view text) {
  const FiguresJson form = QEEP_TRY(json::decode<FiguresJson>(text));
  if (!is_possible(form)) return unavailable("the assessment's figures are invalid");
  return BlockFigures{assessment_in(form), *form.shares, *form.autocorrelation};
}

}  // namespace qeep
