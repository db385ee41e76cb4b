#include "beacon/challenges.h"

namespace qeep::beacon {

SharingChallenge::SharingChallenge(const Configuration& configuration, Index dealer,
                                   const Dealing& dealing)
    : h0{hash_of("dealing", configuration.id, dealer, dealing.a, dealing.r, dealing.c)},
      x_to{powers_of(scalar_of("x", h0), configuration.size() + 1)} {}

RangeChallenge::RangeChallenge(const SharingChallenge& sharing, const Dealing& dealing)
    : h1{hash_of("range", sharing.h0, dealing.f, dealing.zr_za, dealing.p, dealing.q)},
      e(dealing.c.size()) {
  for (std::size_t i = 1; i <= e.size(); ++i) {
    for (std::size_t j = 0; j < kChunks; ++j) {
      std::copy_n(hash_of("bits", h1, i, j).begin(), sizeof(Bits), e[i - 1][j].begin());
    }
  }
}

// w is the sum of the powers that its bits pick. A table has those sums for each value of a byte.
LinkChallenge::LinkChallenge(const RangeChallenge& range, const Dealing& dealing)
    : u_to{powers_of(scalar_of("u", range.h1, dealing.z, dealing.t, dealing.x), kRepetitions + 1)},
      w(range.e.size()) {
  u_to.erase(u_to.begin());
  std::vector<Scalar> sums(256);
  for (std::size_t byte = 0; byte < sizeof(RangeChallenge::Bits); ++byte) {
    for (unsigned bits = 1; bits < sums.size(); ++bits) {
      sums[bits] = sums[bits & (bits - 1)] + u_to[8 * byte + std::countr_zero(bits)];
    }
    for (std::size_t i = 0; i < w.size(); ++i) {
      for (std::size_t j = 0; j < kChunks; ++j) w[i][j] += sums[range.e[i][j][byte]];
    }
  }
}

}  // namespace qeep::beacon
