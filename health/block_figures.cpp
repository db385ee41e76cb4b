#include "health/block_figures.h"

#include <cmath>
#include <numeric>

#include "health/assess/symbols.h"

namespace qeep {
namespace {

constexpr std::size_t kLagsShown = 64;

double to_five_decimals(double value) { return std::round(value * 1e5) / 1e5; }

std::vector<double> correlations_of(ByteView samples) {
  const double mean =
      std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
  std::vector<double> sums(std::min(kLagsShown + 1, samples.size()));
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const std::size_t lags = std::min(sums.size(), samples.size() - i);
    for (std::size_t lag = 0; lag < lags; ++lag) {
      sums[lag] += (samples[i] - mean) * (samples[i + lag] - mean);
    }
  }
  const double variance = sums[0];
  if (variance == 0) return {};
  sums.erase(sums.begin());
  for (double& sum : sums) sum = to_five_decimals(sum / variance);
  return sums;
}

}  // namespace

BlockFigures figures_of(ByteView samples, const Assessment& assessment) {
  BlockFigures figures{assessment, {}, correlations_of(samples)};
  const estimators::Histogram counts = estimators::histogram_of(samples);
  for (const std::uint64_t count : std::span{counts}.first(std::size_t{1} << assessment.bits)) {
    figures.shares.push_back(
        to_five_decimals(static_cast<double>(count) / static_cast<double>(samples.size())));
  }
  return figures;
}

Result<BlockFigures> assess_block(ByteView samples, int bits, const Work& work) {
  return figures_of(samples, QEEP_TRY(assess(samples, bits, work)));
}

}  // namespace qeep
