// Numbers as four 64-bit words: the form in which every back end takes and gives them.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace qeep::edwards {

static_assert(std::endian::native == std::endian::little);

__extension__ using Wide = unsigned __int128;
__extension__ using SignedWide = __int128;
using Words = std::array<std::uint64_t, 4>;       // The least significant comes first.
using PointBytes = std::array<std::uint8_t, 32>;  // Of a point: RFC 8032 section 5.1.2.

inline constexpr std::uint64_t kLow63 = ~std::uint64_t{0} >> 1;

// The curve -x^2 + y^2 = 1 + d x^2 y^2 over p = 2^255 - 19, its base point and that point's order.
inline constexpr Words kD{0x75eb4dca135978a3, 0x00700a4d4141d8ab, 0x8cc740797779e898,
                          0x52036cee2b6ffe73};
inline constexpr Words kTwoD{0xebd69b9426b2f159, 0x00e0149a8283b156, 0x198e80f2eef3d130,
                             0x2406d9dc56dffce7};
inline constexpr Words kBaseX{0xc9562d608f25d51a, 0x692cc7609525a7b2, 0xc0a4e231fdd6dc5c,
                              0x216936d3cd6e53fe};
inline constexpr Words kBaseY{0x6666666666666658, 0x6666666666666666, 0x6666666666666666,
                              0x6666666666666666};
inline constexpr Words kOrder{0x5812631a5cf5d3ed, 0x14def9dea2f79cd6, 0x0000000000000000,
                              0x1000000000000000};
// i, a square root of -1.
inline constexpr Words kI{0xc4ee1b274a0ea0b0, 0x2f431806ad2fe478, 0x2b4d00993dfbd7a7,
                          0x2b8324804fc1df0b};

// Hides a value from the optimiser, which could otherwise turn a mask into a branch.
inline std::uint64_t opaque(std::uint64_t value) {
  asm("" : "+r"(value));
  return value;
}

// All ones where the two are equal, else zero.
inline std::uint64_t equal_mask(std::uint64_t a, std::uint64_t b) {
  const std::uint64_t difference = a ^ b;
  return opaque(((difference | -difference) >> 63) - 1);
}

// The representative below p.
Words canonical(const Words& value);
// The inverse modulo p, or 0 for 0.
Words invert(const Words& value);

// Whether a value below p is a square, as 0 is. Several times as fast as an exponentiation.
bool is_square_vartime(const Words& value);

// The point (x/z, y/z).
struct PlainPoint {
  Words x, y, z;
};

// Scales each point to z = 1, with one inversion for all. No z may be 0.
void normalise(std::span<PlainPoint> points);
// `point` has been normalised.
PointBytes encode(const PlainPoint& point);

}  // namespace qeep::edwards
