#include "beacon/dealer.h"

#include "beacon/disclosed.h"

namespace qeep::beacon {
namespace {

// Exactly uniform below `bound`. A draw that is thrown away tells nothing of the one that is kept.
std::int64_t uniform_below(std::uint64_t bound, const Random& random) {
  std::uint64_t value = bound;
  while (disclosed(value >= bound)) {
    random({reinterpret_cast<std::uint8_t*>(&value), sizeof value});
    value &= std::bit_ceil(bound) - 1;
  }
  return static_cast<std::int64_t>(value);
}

// The wire forms of factors[k] * key + plain[k] * G.
std::vector<PointBytes> encrypt_all(const Point& key, std::span<const Scalar> factors,
                                    std::span<const std::int64_t> plain) {
  std::vector<Scalar> numbers(plain.size());
  std::ranges::transform(plain, numbers.begin(), Scalar::of_signed);
  std::vector<Point> points = bulk().times(key, eighths_of(factors));
  std::vector<Point> hidden = bulk().base_times(eighths_of(numbers));
  for (std::size_t k = 0; k < points.size(); ++k) points[k] = curve().add(points[k], hidden[k]);
  wipe(hidden.data(), hidden.size() * sizeof(Point));
  return encode(points);
}

Point eighth_of_multiple(const Point& point, const Scalar& scalar) {
  return curve().times(point, std::array{eighth_of(scalar)})[0];
}

}  // namespace

Dealer::Dealer(const Configuration& configuration, Index dealer, const Scalar& secret,
               Random random)
    : chunks(configuration.size()),
      configuration_{configuration},
      dealer_{dealer},
      random_{std::move(random)},
      polynomial_{random_scalars(configuration.threshold, random_)},
      shares_(configuration.size()) {
  polynomial_[0] = secret;
  for (Index i = 1; i <= configuration.size(); ++i) {
    Scalar& share = shares_[i - 1];
    for (std::size_t m = polynomial_.size(); m-- > 0;) share = share * Scalar{i} + polynomial_[m];
    std::ranges::copy(share.bytes(), chunks[i - 1].begin());
  }
}

void Dealer::encrypt() {
  r_ = random_scalars(kChunks, random_);
  dealing.a = wire_multiples(polynomial_);
  dealing.r = wire_multiples(r_);
  dealing.c.resize(chunks.size());
  for (Index i = 1; i <= chunks.size(); ++i) {
    std::ranges::copy(encrypt_all(configuration_.keys[i], r_, chunks[i - 1]),
                      dealing.c[i - 1].begin());
  }
}

void Dealer::commit_to_sharing() {
  sharing_.emplace(configuration_, dealer_, dealing);
  p_ = random_scalars(2, random_);
  const Point keys = curve().sum_vartime(std::span{sharing_->x_to}.subspan(1),
                                         std::span{configuration_.keys}.subspan(1));
  std::ranges::copy(wire_multiples(p_), dealing.f.begin());
  dealing.f[2] =
      encode(curve().add(eighth_of_multiple(keys, p_[0]), curve().base_times(eighth_of(p_[1]))));
}

void Dealer::answer_sharing() {
  Scalar r;
  for (std::size_t j = kChunks; j-- > 0;) r = r * Scalar{256} + r_[j];
  Scalar shares;
  for (std::size_t i = 1; i <= shares_.size(); ++i) shares += sharing_->x_to[i] * shares_[i - 1];
  const Scalar y = sharing_->y(dealing);
  dealing.zr_za = {p_[0] + y * r, p_[1] + y * shares};
}

// How often it takes does not depend on the chunks: 1.65 times on average.
void Dealer::prove_range() {
  while (!try_range()) {
  }
  // The last try's challenge is a hash of what is sent.
  disclose(range_->e.data(), std::span{range_->e}.size_bytes());
}

bool Dealer::try_range() {
  const std::int64_t low = chunk_sum_bound(configuration_.size());
  const std::int64_t high = chunk_bound(configuration_.size());
  std::array<std::int64_t, kRepetitions> z{};
  for (std::int64_t& offset : z) offset = uniform_below(low + high, random_) - low;
  b_ = random_scalars(kRepetitions, random_);
  dealing.p = wire_multiples(b_);
  dealing.q = encrypt_all(configuration_.keys[0], b_, z);

  range_.emplace(*sharing_, dealing);
  std::int64_t outside = 0;  // Negative if any z is.
  for (std::size_t k = 0; k < kRepetitions; ++k) {
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      for (std::size_t j = 0; j < kChunks; ++j) {
        z[k] += chunks[i][j] & -std::int64_t{range_->e[i][j][k / 8] >> (k % 8) & 1};
      }
    }
    outside |= z[k] | (high - 1 - z[k]);
  }
  const bool is_inside = disclosed(outside >= 0);
  if (is_inside) dealing.z.assign(z.begin(), z.end());
  wipe(z.data(), sizeof z);  // A failed try would tell of the chunks.
  return is_inside;
}

void Dealer::commit_to_link() {
  g_ = random_scalars(configuration_.keys.size(), random_);
  dealing.t = wire_multiples(g_);
  Point x;
  for (const Point& term : bulk().times_each(configuration_.keys, eighths_of(g_))) {
    x = curve().add(x, term);
  }
  dealing.x = encode(x);
}

void Dealer::answer_link() {
  const LinkChallenge link{*range_, dealing};
  dealing.v = g_;
  for (std::size_t k = 0; k < kRepetitions; ++k) dealing.v[0] += link.u_to[k] * b_[k];
  for (std::size_t i = 1; i < g_.size(); ++i) {
    for (std::size_t j = 0; j < kChunks; ++j) dealing.v[i] += link.w[i - 1][j] * r_[j];
  }
}

Dealing deal(const Configuration& configuration, Index dealer, const Scalar& secret,
             const Random& random) {
  Dealer steps{configuration, dealer, secret, random};
  steps.encrypt();
  steps.commit_to_sharing();
  steps.answer_sharing();
  steps.prove_range();
  steps.commit_to_link();
  steps.answer_link();
  return std::move(steps.dealing);
}

}  // namespace qeep::beacon
