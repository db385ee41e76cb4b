// The group's side of the P-256 suites. OpenSSL multiplies points, in constant time for a lone
// scalar. Its general numbers promise less, so sums of secrets are made here.
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/obj_mac.h>

#include "base/handle.h"
#include "vrfd/curve.h"

namespace qeep {
namespace {

using Number = Handle<BIGNUM, BN_clear_free>;
using EcPoint = Handle<EC_POINT, EC_POINT_clear_free>;
using BigEndian = std::array<std::uint8_t, 32>;

constexpr BigEndian kP256Order{0xff, 0xff, 0xff, 0xff, 0x00, 0x00, 0x00, 0x00, 0xff, 0xff, 0xff,
                               0xff, 0xff, 0xff, 0xff, 0xff, 0xbc, 0xe6, 0xfa, 0xad, 0xa7, 0x17,
                               0x9e, 0x84, 0xf3, 0xb9, 0xca, 0xc2, 0xfc, 0x63, 0x25, 0x51};

BigEndian big_endian(ByteView bytes) {
  BigEndian out{};
  std::ranges::copy(bytes, out.end() - bytes.size());
  return out;
}

// Subtracts the order, and returns 1 if that borrowed.
unsigned subtract_order(BigEndian& value) {
  unsigned borrow = 0;
  for (std::size_t i = value.size(); i-- > 0;) {
    const unsigned difference = value[i] - kP256Order[i] - borrow;
    value[i] = static_cast<std::uint8_t>(difference);
    borrow = difference >> 8 & 1;
  }
  return borrow;
}

bool below_order(BigEndian value) { return subtract_order(value) == 1; }

bool is_secret_scalar(const BigEndian& value) {
  return below_order(value) && sodium_is_zero(value.data(), value.size()) == 0;
}

// a + b modulo the order, for a sum below twice the order.
BigEndian add_modulo_order(BigEndian a, const BigEndian& b) {
  unsigned carry = 0;
  for (std::size_t i = a.size(); i-- > 0;) {
    carry += a[i] + b[i];
    a[i] = static_cast<std::uint8_t>(carry);
    carry >>= 8;
  }
  BigEndian less = a;
  unsigned keep = -(subtract_order(less) & ~carry);
  asm("" : "+r"(keep));  // Keeps the mask from becoming a branch.
  for (std::size_t i = 0; i < a.size(); ++i) {
    a[i] = static_cast<std::uint8_t>((a[i] & keep) | (less[i] & ~keep));
  }
  return a;
}

BigEndian hmac(const BigEndian& key, std::initializer_list<ByteView> parts) {
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, key.data(), key.size());
  for (const ByteView part : parts) crypto_auth_hmacsha256_update(&state, part.data(), part.size());
  BigEndian out;
  crypto_auth_hmacsha256_final(&state, out.data());
  return out;
}

// RFC 6979 section 3.2, with any fresh bytes as the additional data of section 3.6.
BigEndian rfc6979_nonce(const Transcript& t) {
  const BigEndian digest =
      add_modulo_order(big_endian(Hash{Hash::Kind::kSha256}.add(t.h).finish()), {});
  BigEndian key{};
  BigEndian value;
  value.fill(1);
  for (const std::uint8_t round : std::array<std::uint8_t, 2>{0, 1}) {
    key = hmac(key, {value, {&round, 1}, t.secret.first(32), digest, t.fresh});
    value = hmac(key, {value});
  }
  while (true) {
    value = hmac(key, {value});
    if (is_secret_scalar(value)) return value;
    key = hmac(key, {value, std::array<std::uint8_t, 1>{}});
    value = hmac(key, {value});
  }
}

Number number_of(ByteView bytes) {
  auto number =
      owned<BN_clear_free>(BN_bin2bn(bytes.data(), static_cast<int>(bytes.size()), nullptr));
  BN_set_flags(number.get(), BN_FLG_CONSTTIME);
  return number;
}

class P256Curve final : public Curve {
 public:
  std::string_view name() const override { return "openssl"; }
  std::size_t lanes() const override { return 1; }

  Result<EncodedPoint> expand(ByteView seed, Secret<64>& secret) const override {
    if (!is_secret_scalar(big_endian(seed))) {
      return bad_input(
          "a P-256 secret must be above 0 and below the group's order; use another seed");
    }
    std::ranges::copy(seed, secret.expose().begin());
    return encode(times(seed, nullptr));
  }

  void evaluate(Suite suite, Batch batch) const override {
    Transcript& t = batch[0];
    t.cleared = encode(times(t.secret.first(32), hash_to_curve(suite, t)));
  }

  void commit(Suite suite, Batch batch) const override {
    Transcript& t = batch[0];
    const EcPoint h = hash_to_curve(suite, t);
    t.h = encode(h);
    std::ranges::copy(rfc6979_nonce(t), t.nonce.expose().begin());
    t.gamma = encode(times(t.secret.first(32), h));
    t.cleared = t.gamma;
    t.u = encode(times(t.nonce.expose(), nullptr));
    t.v = encode(times(t.nonce.expose(), h));
  }

  Response respond(const Transcript& t) const override {
    const BigEndian x = big_endian(t.secret.first(32));
    BigEndian product{};
    for (std::size_t bit = 0; bit < 8 * t.c.size(); ++bit) {  // c is public.
      product = add_modulo_order(product, product);
      if ((t.c[bit / 8] << (bit % 8) & 0x80) != 0) product = add_modulo_order(product, x);
    }
    return add_modulo_order(product, big_endian(t.nonce.expose()));
  }

  void recommit_vartime(Suite suite, Batch batch) const override {
    Transcript& t = batch[0];
    const EcPoint key = decode(t.public_key);
    const EcPoint gamma = decode(t.gamma);
    t.well_formed = key && gamma && below_order(t.s);
    if (!t.well_formed) return;
    const EcPoint h = hash_to_curve(suite, t);
    t.h = encode(h);
    t.u = encode(minus(times(t.s, nullptr), times(t.c, key)));
    t.v = encode(minus(times(t.s, h), times(t.c, gamma)));
    t.cleared = t.gamma;
  }

 private:
  EcPoint new_point() const { return owned<EC_POINT_clear_free>(EC_POINT_new(group_.get())); }

  // A null point stands for the generator.
  EcPoint times(ByteView scalar, const EcPoint& point) const {
    const Number factor = number_of(scalar);
    EcPoint out = new_point();
    QEEP_CHECK(EC_POINT_mul(group_.get(), out.get(), point ? nullptr : factor.get(), point.get(),
                            point ? factor.get() : nullptr, nullptr) == 1);
    return out;
  }

  EcPoint minus(EcPoint a, EcPoint b) const {
    QEEP_CHECK(EC_POINT_invert(group_.get(), b.get(), nullptr) == 1);
    QEEP_CHECK(EC_POINT_add(group_.get(), a.get(), a.get(), b.get(), nullptr) == 1);
    return a;
  }

  EncodedPoint encode(const EcPoint& point) const {
    std::array<std::uint8_t, 33> bytes{};
    const std::size_t size =
        EC_POINT_point2oct(group_.get(), point.get(), POINT_CONVERSION_COMPRESSED, bytes.data(),
                           bytes.size(), nullptr);
    QEEP_CHECK(size != 0);
    return EncodedPoint{ByteView{bytes}.first(size)};
  }

  // Null unless the 33 bytes are a point, which then cannot be the neutral one.
  EcPoint decode(ByteView bytes) const {
    EcPoint point = new_point();
    if (EC_POINT_oct2point(group_.get(), point.get(), bytes.data(), bytes.size(), nullptr) == 1) {
      return point;
    }
    ERR_clear_error();
    return nullptr;
  }

  EcPoint with_x(ByteView x, int parity_of_y) const {
    EncodedPoint bytes{std::array{static_cast<std::uint8_t>(2 + parity_of_y)}};
    bytes.append(x);
    return decode(bytes);
  }

  EcPoint hash_to_curve(Suite suite, const Transcript& t) const {
    if (suite == Suite::kP256Sswu) return simplified_swu(t);
    // RFC 9381 section 5.4.1.1. Half of all tries succeed.
    const Hash started = suite_hash(suite, 1).add(t.public_key).add(t.input);
    for (int counter = 0;; ++counter) {
      QEEP_CHECK(counter < 256);
      Hash hash = started;
      hash.add_byte(static_cast<std::uint8_t>(counter)).add_byte(0);
      if (EcPoint point = with_x(hash.finish(), 0)) return point;
    }
  }

  // RFC 9380 section 6.6.2, with A = -3 and Z = -10.
  EcPoint simplified_swu(const Transcript& t) const {
    const auto context = owned<BN_CTX_free>(BN_CTX_new());
    const BIGNUM* p = EC_GROUP_get0_field(group_.get());
    const auto small = [](std::uint8_t value) { return number_of({&value, 1}); };
    const auto apply = [&](auto operation, const Number& a, const Number& b) {
      Number out = small(0);
      QEEP_CHECK(operation(out.get(), a.get(), b.get(), p, context.get()) == 1);
      return out;
    };
    const auto uniform = expand_message(Hash::Kind::kSha256, "ECVRF_P256_XMD:SHA-256_SSWU_NU_\x02",
                                        t.public_key, t.input);
    const Number u = apply(BN_mod_add, number_of(uniform), small(0));
    const Number z = apply(BN_mod_sub, small(0), small(10));
    const Number zuu = apply(BN_mod_mul, z, apply(BN_mod_mul, u, u));
    const Number sum = apply(BN_mod_add, apply(BN_mod_mul, zuu, zuu), zuu);

    // x1 = B (sum + 1) / (-A sum), or B / (Z A) where the sum is 0.
    const Number b = small(0);
    QEEP_CHECK(EC_GROUP_get_curve(group_.get(), nullptr, nullptr, b.get(), context.get()) == 1);
    const Number below = BN_is_zero(sum.get()) == 1 ? small(30) : apply(BN_mod_mul, sum, small(3));
    const auto inverse =
        owned<BN_clear_free>(BN_mod_inverse(nullptr, below.get(), p, context.get()));
    const Number x1 =
        apply(BN_mod_mul, apply(BN_mod_mul, b, apply(BN_mod_add, sum, small(1))), inverse);

    const auto point_at = [&](const Number& x) {
      BigEndian bytes;
      QEEP_CHECK(BN_bn2binpad(x.get(), bytes.data(), bytes.size()) > 0);
      return with_x(bytes, BN_is_odd(u.get()));
    };
    EcPoint point = point_at(x1);
    if (!point) point = point_at(apply(BN_mod_mul, zuu, x1));
    QEEP_CHECK(point != nullptr);
    return point;
  }

  decltype(owned<EC_GROUP_free>(EC_GROUP_dup(nullptr))) group_ =
      owned<EC_GROUP_free>(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1));
};

}  // namespace

const Curve& p256_curve() {
  static const P256Curve curve;
  return curve;
}

}  // namespace qeep
