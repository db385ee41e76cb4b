#include "health/gate/continuous_tests.h"

#include <algorithm>
#include <cmath>

namespace qeep::gate {

// Adds up the binomial tail from its far end. The first term is at least 2^-4088, which a long
// double holds.
std::uint32_t proportion_cutoff(int alpha_bits, Entropy entropy, std::uint32_t window) {
  const long double p = std::exp2(-static_cast<long double>(entropy.bits()));
  const long double alpha = std::ldexp(1.0L, -alpha_bits);
  const std::uint32_t trials = window - 1;
  long double term = std::pow(p, trials);
  long double tail = term;
  std::uint32_t k = trials;
  for (; tail <= alpha; --k) {
    term *= k * (1 - p) / ((trials - k + 1) * p);
    tail += term;
  }
  return 2 + k;
}

void Cutoffs::judge(std::uint64_t count, std::size_t index, std::optional<Excess>& worst) const {
  if (count < alarm) return;
  if (!worst) worst = {index, count, alarm, false};
  if (count >= permanent && !worst->permanent) worst = {index, count, permanent, true};
  worst->count = std::max(worst->count, count);
}

void RepetitionCount::set_entropy(Entropy entropy) {
  cutoffs_ = {repetition_cutoff(kAlarmAlphaBits, entropy),
              repetition_cutoff(kPermanentAlphaBits, entropy)};
}

std::optional<Excess> RepetitionCount::feed(ByteView samples) {
  std::optional<Excess> worst;
  if (samples.empty()) return worst;
  std::uint64_t run = 1 + run_ * static_cast<std::uint64_t>(samples[0] == value_);
  cutoffs_.judge(run, 0, worst);
  const std::size_t passed = kernels_->pass_short_runs(samples, cutoffs_.alarm, run);
  for (std::size_t i = 1 + passed; i < samples.size(); ++i) {
    run = 1 + (run & -static_cast<std::uint64_t>(samples[i] == samples[i - 1]));
    if (run >= cutoffs_.alarm) cutoffs_.judge(run, i, worst);
  }
  run_ = run;
  value_ = samples.back();
  return worst;
}

void AdaptiveProportion::set_entropy(Entropy entropy) {
  cutoffs_ = {proportion_cutoff(kAlarmAlphaBits, entropy, window_),
              proportion_cutoff(kPermanentAlphaBits, entropy, window_)};
}

std::optional<Excess> AdaptiveProportion::feed(ByteView samples) {
  std::optional<Excess> worst;
  for (std::size_t first = 0; first < samples.size();) {
    if (left_ == 0) {
      value_ = samples[first];
      count_ = 0;
      left_ = window_;
    }
    const ByteView part = samples.subspan(first, std::min(left_, samples.size() - first));
    const std::size_t matches = kernels_->count(part, value_);
    if (count_ + matches < cutoffs_.alarm) {
      count_ += matches;
    } else {
      for (std::size_t i = 0; i < part.size(); ++i) {
        if (part[i] == value_) cutoffs_.judge(++count_, first + i, worst);
      }
    }
    first += part.size();
    left_ -= part.size();
  }
  return worst;
}

}  // namespace qeep::gate
