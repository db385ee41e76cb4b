#include "vrfd/edwards/steps.h"

#include "vrfd/edwards/field51.h"

namespace qeep::edwards {

PointBytes first32(ByteView bytes) {
  PointBytes out;
  QEEP_CHECK(bytes.size() >= out.size());
  std::copy_n(bytes.begin(), out.size(), out.begin());
  return out;
}

void expand_seed(ByteView seed, Secret<64>& secret) {
  const auto bytes = secret.expose();
  crypto_hash_sha512(bytes.data(), seed.data(), seed.size());
  bytes[0] &= 0xf8;
  bytes[31] = (bytes[31] & 0x7f) | 0x40;
  std::ranges::copy(reduce_scalar(bytes.first(32)), bytes.begin());
}

Words hash_to_field(std::string_view domain, ByteView salt, ByteView input) {
  auto bytes = expand_message(Hash::Kind::kSha512, domain, salt, input);
  std::ranges::reverse(bytes);
  const auto w = std::bit_cast<std::array<std::uint64_t, 6>>(bytes);
  const Field51 high = Field51::unpack({w[4], w[5]}) * Field51::unpack({38});  // 2^256 is 38.
  return canonical((Field51::unpack({w[0], w[1], w[2], w[3]}) + high).pack());
}

PointBytes try_and_increment_vartime(const Transcript& t) {
  const Hash started = suite_hash(Suite::kTai, 1).add(t.public_key).add(t.input);
  const Field51 one = Field51::unpack({1});
  for (int counter = 0;; ++counter) {
    QEEP_CHECK(counter < 256);
    Hash hash = started;
    const PointBytes attempt =
        first32(hash.add_byte(static_cast<std::uint8_t>(counter)).add_byte(0).finish());
    auto y = std::bit_cast<Words>(attempt);
    y[3] &= kLow63;
    const Field51 yy = Field51::unpack(y).squared();
    const Field51 like_xx = (yy * Field51::unpack(kD) + one) * (yy - one);
    if (is_square_vartime(canonical(like_xx.pack()))) return attempt;
  }
}

Words field_element(Suite suite, const Transcript& t) {
  if (!is_draft03(suite)) {
    return hash_to_field(kEll2Domain, t.public_key, t.input);
  }
  auto words =
      std::bit_cast<Words>(first32(suite_hash(suite, 1).add(t.public_key).add(t.input).finish()));
  words[3] &= kLow63;
  return words;
}

void derive_nonce(Transcript& t) {
  const Digest wide =
      Hash{Hash::Kind::kSha512}.add(t.secret.last(32)).add(t.h).add(t.fresh).finish();
  std::ranges::copy(reduce_scalar(wide), t.nonce.expose().begin());
}

Response response_of(const Transcript& t) {
  Scalar c{};
  std::ranges::copy(t.c, c.begin());
  return multiply_add(c, first32(t.secret), first32(t.nonce.expose()));
}

VerifierScalars verifier_scalars(Suite suite, const Transcript& t) {
  Scalar c{};
  std::ranges::copy(t.c, c.begin());
  const Scalar s = reduce_scalar(t.s);
  // Algorand reduces an s of L or more. The others refuse it.
  return {std::bit_cast<Words>(s),
          std::bit_cast<Words>(negates_points(suite) ? c : negate_scalar(c)),
          s == t.s || suite == Suite::kAlgorand};
}

}  // namespace qeep::edwards
