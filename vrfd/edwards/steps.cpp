#include "vrfd/edwards/steps.h"

#include "vrfd/edwards/field51.h"

namespace qeep::edwards {
namespace {

static_assert(Vrf::kMostLanes <= Hash::kMostAtOnce);

Words reduce_expanded(Expanded bytes) {
  std::ranges::reverse(bytes);
  const auto w = std::bit_cast<std::array<std::uint64_t, 6>>(bytes);
  const Field51 high = Field51::unpack({w[4], w[5]}) * Field51::unpack({38});  // 2^256 is 38.
  return canonical((Field51::unpack({w[0], w[1], w[2], w[3]}) + high).pack());
}

}  // namespace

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
  return reduce_expanded(expand_message(Hash::Kind::kSha512, domain, salt, input));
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

void field_elements(Suite suite, Batch batch, std::span<Words> elements) {
  if (is_draft03(suite)) {
    const auto digests = suite_hash(suite, 1).finish_each(batch.size(), [=](Hash& hash, auto i) {
      hash.add(batch[i].public_key).add(batch[i].input);
    });
    for (std::size_t i = 0; i < batch.size(); ++i) {
      elements[i] = std::bit_cast<Words>(first32(digests[i]));
      elements[i][3] &= kLow63;
    }
    return;
  }
  std::array<SaltedInput, Vrf::kMostLanes> messages;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    messages[i] = {batch[i].public_key, batch[i].input};
  }
  const auto expanded =
      expand_messages(Hash::Kind::kSha512, kEll2Domain, std::span{messages}.first(batch.size()));
  std::ranges::transform(std::span{expanded}.first(batch.size()), elements.begin(),
                         reduce_expanded);
}

void derive_nonces(Batch batch) {
  const auto wide = Hash{Hash::Kind::kSha512}.finish_each(batch.size(), [=](Hash& hash, auto i) {
    hash.add(batch[i].secret.last(32)).add(batch[i].h).add(batch[i].fresh);
  });
  for (std::size_t i = 0; i < batch.size(); ++i) {
    std::ranges::copy(reduce_scalar(wide[i]), batch[i].nonce.expose().begin());
  }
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
