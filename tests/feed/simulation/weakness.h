// Weak samples for the simulated sources, and the way to tell what any samples truly hold.
#pragma once

#include <unordered_map>

#include "tests/support/faults.h"

namespace qeep::simulation {

class Weakness {
 public:
  static const Weakness& get() {
    static const Weakness weakness;
    return weakness;
  }

  const std::vector<test::Faulty>& kinds() const { return kinds_; }

  // In bits, and no more than `claim` for a sample. It looks at one place in every 512.
  double entropy_of(ByteView samples, double claim) const {
    double bits = 0;
    for (std::size_t at = 0; at < samples.size(); at += kStep) {
      const std::size_t count = std::min(kStep, samples.size() - at);
      const auto weak = count < kGram ? grams_.end() : grams_.find(gram_at(samples, at));
      bits += static_cast<double>(count) *
              (weak == grams_.end() ? claim : std::min(weak->second, claim));
    }
    return bits;
  }

 private:
  static constexpr std::size_t kStep = 512;
  static constexpr std::size_t kGram = sizeof(std::uint64_t);

  static std::uint64_t gram_at(ByteView samples, std::size_t at) {
    std::uint64_t gram = 0;
    std::memcpy(&gram, &samples[at], kGram);
    return gram;
  }

  Weakness() {
    test::Faults faults{8, 120'000, 5};
    kinds_ = faults.one_of_each();
    kinds_.push_back(faults.biased(0.4));  // Under the claim of 4 bits, and not far.
    kinds_.push_back({"slipped framing", test::simulated(120'000, 6, 1), 1});
    for (const test::Faulty& kind : kinds_) {
      for (std::size_t at = 0; kind.entropy < 4 && at + kGram <= kind.samples.size(); ++at) {
        grams_.emplace(gram_at(kind.samples, at), kind.entropy);
      }
    }
  }

  std::vector<test::Faulty> kinds_;
  std::unordered_map<std::uint64_t, double> grams_;
};

}  // namespace qeep::simulation
