// FIPS 180-4 section 6.4, on four messages of one length.
#include "pool/sha512_lanes.h"

#include "base/avx2.h"
#include "base/secret.h"

namespace qeep {

#if defined(__x86_64__)
namespace {

using Words = std::uint64_t __attribute__((vector_size(32)));
constexpr std::size_t kLanes = 4;
constexpr std::size_t kShaBlock = 128;
constexpr std::size_t kDigest = 64;

constexpr std::array<std::uint64_t, 8> kInitialHash{
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};
constexpr std::array<std::uint64_t, 80> kRoundConstants{
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc,
    0x3956c25bf348b538, 0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118,
    0xd807aa98a3030242, 0x12835b0145706fbe, 0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2,
    0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235, 0xc19bf174cf692694,
    0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5,
    0x983e5152ee66dfab, 0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4,
    0xc6e00bf33da88fc2, 0xd5a79147930aa725, 0x06ca6351e003826f, 0x142929670a0e6e70,
    0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed, 0x53380d139d95b3df,
    0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30,
    0xd192e819d6ef5218, 0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8,
    0x19a4c116b8d2d0c8, 0x1e376c085141ab53, 0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8,
    0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373, 0x682e6ff3d6b2b8a3,
    0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b,
    0xca273eceea26619c, 0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178,
    0x06f067aa72176fba, 0x0a637dc5a2c898a6, 0x113f9804bef90dae, 0x1b710b35131c471b,
    0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc, 0x431d67c49c100d4c,
    0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817};

struct HashState {
  std::array<Words, 8> hash;
  std::array<Words, 16> schedule;
};

QEEP_AVX2 Words rotated(Words x, int count) { return x >> count | x << (64 - count); }

QEEP_AVX2 __m256i byte_swapped(__m256i words) {
  return _mm256_shuffle_epi8(words, _mm256_broadcastsi128_si256(_mm_setr_epi8(
                                        7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8)));
}

// Four big-endian words of each of four rows become a word of each lane, or the other way round.
QEEP_AVX2 void transpose(const void* from, std::size_t from_stride, void* to,
                         std::size_t to_stride) {
  const auto* in = static_cast<const std::uint8_t*>(from);
  auto* out = static_cast<std::uint8_t*>(to);
  const __m256i a = byte_swapped(lanes::load(in));
  const __m256i b = byte_swapped(lanes::load(in + from_stride));
  const __m256i c = byte_swapped(lanes::load(in + 2 * from_stride));
  const __m256i d = byte_swapped(lanes::load(in + 3 * from_stride));
  const __m256i even_ab = _mm256_unpacklo_epi64(a, b);
  const __m256i odd_ab = _mm256_unpackhi_epi64(a, b);
  const __m256i even_cd = _mm256_unpacklo_epi64(c, d);
  const __m256i odd_cd = _mm256_unpackhi_epi64(c, d);
  lanes::store(out, _mm256_permute2x128_si256(even_ab, even_cd, 0x20));
  lanes::store(out + to_stride, _mm256_permute2x128_si256(odd_ab, odd_cd, 0x20));
  lanes::store(out + 2 * to_stride, _mm256_permute2x128_si256(even_ab, even_cd, 0x31));
  lanes::store(out + 3 * to_stride, _mm256_permute2x128_si256(odd_ab, odd_cd, 0x31));
}

// The working variables keep their places, and each round names them one further on.
QEEP_AVX2 void compress(HashState& state, const std::uint8_t* blocks, std::size_t stride) {
  auto& w = state.schedule;
  for (std::size_t i = 0; i < 16; i += 4) transpose(blocks + 8 * i, stride, &w[i], sizeof(Words));
  std::array<Words, 8> v = state.hash;
  for (std::size_t first = 0; first < 80; first += 16) {
#pragma GCC unroll 16
    for (std::size_t t = 0; t < 16; ++t) {
      if (first > 0) {
        const Words x = w[(t + 1) % 16];
        const Words y = w[(t + 14) % 16];
        w[t] += (rotated(x, 1) ^ rotated(x, 8) ^ x >> 7) + w[(t + 9) % 16] +
                (rotated(y, 19) ^ rotated(y, 61) ^ y >> 6);
      }
      const Words a = v[(16 - t) % 8];
      const Words b = v[(17 - t) % 8];
      const Words c = v[(18 - t) % 8];
      const Words e = v[(20 - t) % 8];
      const Words f = v[(21 - t) % 8];
      const Words g = v[(22 - t) % 8];
      Words& h = v[(23 - t) % 8];
      h += w[t] + kRoundConstants[first + t] + (g ^ (e & (f ^ g))) +
           (rotated(e, 14) ^ rotated(e, 18) ^ rotated(e, 41));
      v[(19 - t) % 8] += h;
      h += (rotated(a, 28) ^ rotated(a, 34) ^ rotated(a, 39)) + (b ^ ((a ^ b) & (b ^ c)));
    }
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < 8; ++i) state.hash[i] += v[i];
}

QEEP_AVX2 void hash_fours(ByteView input, std::size_t piece, MutableBytes digests) {
  // A message's last bytes and its padding fill one block or two. The padding is written once.
  constexpr std::size_t kTail = 2 * kShaBlock;
  const std::size_t whole = piece / kShaBlock * kShaBlock;
  const std::size_t padded = piece - whole < kShaBlock - 16 ? kShaBlock : kTail;
  const std::uint64_t length = __builtin_bswap64(8 * piece);
  Secret<kLanes * kTail> room;
  std::uint8_t* tails = room.expose().data();
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    tails[lane * kTail + piece - whole] = 0x80;
    std::memcpy(tails + lane * kTail + padded - sizeof length, &length, sizeof length);
  }
  HashState state{};
  for (; !digests.empty(); digests = digests.subspan(kLanes * kDigest)) {
    for (std::size_t i = 0; i < 8; ++i) state.hash[i] = Words{} + kInitialHash[i];
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      std::memcpy(tails + lane * kTail, input.data() + lane * piece + whole, piece - whole);
    }
    for (std::size_t at = 0; at < whole; at += kShaBlock) compress(state, &input[at], piece);
    for (std::size_t at = 0; at < padded; at += kShaBlock) compress(state, tails + at, kTail);
    for (const std::size_t i : {0, 4}) {
      transpose(&state.hash[i], sizeof(Words), &digests[8 * i], kDigest);
    }
    input = input.subspan(kLanes * piece);
  }
  wipe(&state, sizeof state);
}

}  // namespace

std::size_t sha512_in_lanes(ByteView input, std::size_t piece, MutableBytes digests,
                            const CpuFeatures& cpu) {
  const std::size_t count =
      std::min(input.size() / piece, digests.size() / kDigest) / kLanes * kLanes;
  if (!cpu.avx2 || count == 0) return 0;
  hash_fours(input, piece, digests.first(count * kDigest));
  return count;
}
#else
std::size_t sha512_in_lanes(ByteView /*input*/, std::size_t /*piece*/, MutableBytes /*digests*/,
                            const CpuFeatures& /*cpu*/) {
  return 0;
}
#endif

}  // namespace qeep
