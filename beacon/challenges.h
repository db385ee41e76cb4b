// The hashes that a dealer and its verifiers both compute. Each covers the one before.
#pragma once

#include "beacon/configuration.h"

namespace qeep::beacon {

inline constexpr std::size_t kRepetitions = 128;

// S, the most that an honest dealer's chunks add up to; and Z, which bounds a chunk that verifies.
constexpr std::int64_t chunk_sum_bound(Index members) {
  return std::int64_t{kChunks} * 255 * members;
}
constexpr std::int64_t chunk_bound(Index members) { return 256 * chunk_sum_bound(members); }

// Values for each member and each chunk.
template <typename T>
using ByChunk = std::vector<std::array<T, kChunks>>;

// Of the encrypted shares.
struct SharingChallenge {
  SharingChallenge(const Configuration& configuration, Index dealer, const Dealing& dealing);
  // Once the dealing has F.
  Scalar y(const Dealing& dealing) const { return scalar_of("y", h0, dealing.f); }

  Hash512 h0;
  std::vector<Scalar> x_to;  // x^0 to x^n.
};

// Of the range proof's commitments: which chunks count in which repetition.
struct RangeChallenge {
  using Bits = std::array<std::uint8_t, kRepetitions / 8>;

  RangeChallenge(const SharingChallenge& sharing, const Dealing& dealing);

  Hash512 h1;
  ByChunk<Bits> e;
};

// Of the whole dealing but v.
struct LinkChallenge {
  LinkChallenge(const RangeChallenge& range, const Dealing& dealing);

  std::vector<Scalar> u_to;  // u^1 to u^128.
  ByChunk<Scalar> w;
};

}  // namespace qeep::beacon
