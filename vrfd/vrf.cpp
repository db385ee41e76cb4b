#include "vrfd/vrf.h"

#include <numeric>

#include "vrfd/curve.h"

namespace qeep {
namespace {

Suite suite_of(const ProveRequest& request) { return request.key->suite(); }
Suite suite_of(const VerifyRequest& request) { return request.suite; }

// RFC 9381 section 5.4.3. Draft 03 has neither the public key nor the closing zero.
Hash::Digests challenges_of(Suite suite, Batch batch) {
  return suite_hash(suite, 2).finish_each(batch.size(), [=](Hash& hash, std::size_t lane) {
    const Transcript& t = batch[lane];
    if (!is_draft03(suite)) hash.add(t.public_key);
    hash.add(t.h).add(t.gamma).add(t.u).add(t.v);
    if (!is_draft03(suite)) hash.add_byte(0);
  });
}

// RFC 9381 section 5.2.
Hash::Digests outputs_of(Suite suite, Batch batch) {
  return suite_hash(suite, 3).finish_each(batch.size(), [=](Hash& hash, std::size_t lane) {
    hash.add(batch[lane].cleared);
    if (!is_draft03(suite)) hash.add_byte(0);
  });
}

bool has_right_sizes(const VerifyRequest& request) {
  return request.public_key.size() == public_key_size(request.suite) &&
         request.proof.size() == proof_size(request.suite);
}

}  // namespace

Hash suite_hash(Suite suite, std::uint8_t purpose) {
  constexpr std::array<std::uint8_t, 6> kSuiteBytes{4, 3, 1, 2, 4, 4};  // In the order of Suite.
  Hash hash{on_p256(suite) ? Hash::Kind::kSha256 : Hash::Kind::kSha512};
  hash.add(std::array{kSuiteBytes.at(static_cast<std::size_t>(suite)), purpose});
  return hash;
}

Error input_too_large() {
  return bad_input("a VRF input holds at most 1 MiB; use a hash of the data as the input");
}

std::size_t public_key_size(Suite suite) { return on_p256(suite) ? 33 : 32; }

std::size_t proof_size(Suite suite) {
  return public_key_size(suite) + sizeof(Challenge) + sizeof(Response);
}

std::vector<Vrf> Vrf::available() {
  std::vector<Vrf> found{{portable_curve(), portable_curve()}};
#if defined(__x86_64__)
  if (fast_fields().mulx) found.emplace_back(mulx_curve(), mulx_curve());
  if (fast_fields().avx2) found.emplace_back(*found.back().single_, avx2_curve());
  if (fast_fields().ifma) found.emplace_back(*found.back().single_, ifma_curve());
#endif
  return found;
}

const Vrf& Vrf::best() {
  static const Vrf vrf = available().back();
  return vrf;
}

std::string Vrf::name() const {
  if (single_ == lanes_) return std::string{single_->name()};
  return fmt::format("{}+{}", single_->name(), lanes_->name());
}

std::size_t Vrf::lanes() const { return lanes_->lanes(); }

const Curve& Vrf::curve_for(Suite suite, std::size_t waiting) const {
  if (on_p256(suite)) return p256_curve();
  return waiting >= kFewestForLanes ? *lanes_ : *single_;
}

// Calls work(curve, suite, transcripts, their requests' indices) until every request has had its
// turn. A call has one suite.
template <typename Request, typename Work>
void Vrf::in_lanes(std::span<const Request> requests, const Work& work) const {
  const auto suite_at = [requests](std::size_t index) { return suite_of(requests[index]); };
  std::vector<std::size_t> order(requests.size());
  std::iota(order.begin(), order.end(), 0);
  if constexpr (std::is_same_v<Request, VerifyRequest>) {
    std::erase_if(order, [requests](std::size_t i) { return !has_right_sizes(requests[i]); });
  }
  std::ranges::sort(order, {}, suite_at);

  for (std::span<const std::size_t> rest = order; !rest.empty();) {
    const Suite suite = suite_at(rest[0]);
    const std::size_t alike = std::ranges::upper_bound(rest, suite, {}, suite_at) - rest.begin();
    const Curve& curve = curve_for(suite, alike);
    const auto indices = rest.first(std::min(alike, curve.lanes()));
    rest = rest.subspan(indices.size());

    std::array<Transcript, kMostLanes> batch;
    for (std::size_t lane = 0; lane < indices.size(); ++lane) {
      const Request& request = requests[indices[lane]];
      Transcript& t = batch[lane];
      t.input = request.input;
      if constexpr (std::is_same_v<Request, VerifyRequest>) {
        t.public_key = request.public_key;
        t.gamma = EncodedPoint{request.proof.first(public_key_size(suite))};
        std::copy_n(request.proof.begin() + t.gamma.size(), t.c.size(), t.c.begin());
        std::ranges::copy(request.proof.last(t.s.size()), t.s.begin());
      } else {
        QEEP_CHECK(request.fresh.empty() || request.fresh.size() == kPoolNonceSize);
        t.public_key = request.key->public_key();
        t.secret = request.key->expanded_.expose();
        t.fresh = request.fresh;
      }
    }
    work(curve, suite, std::span{batch}.first(indices.size()), indices);
  }
}

Result<VrfKey> Vrf::make_key(Suite suite, ByteView seed) const {
  if (seed.size() != kVrfSeedSize) {
    return bad_input("the seed has {} bytes; a VRF key needs {}", seed.size(), kVrfSeedSize);
  }
  VrfKey key{suite};
  const Curve& curve = curve_for(suite, 1);
  const Result<EncodedPoint> public_key = curve.expand(seed, key.expanded_);
  wipe_stack(curve.lanes());
  key.public_key_ = QEEP_TRY(public_key);
  return key;
}

// RFC 9381 section 5.1.
std::vector<Proven> Vrf::prove_all(std::span<const ProveRequest> requests) const {
  std::vector<Proven> results(requests.size());
  in_lanes(requests, [&](const Curve& curve, Suite suite, auto batch, auto indices) {
    curve.commit(suite, batch);
    const Hash::Digests challenges = challenges_of(suite, batch);
    const Hash::Digests outputs = outputs_of(suite, batch);
    for (std::size_t lane = 0; lane < batch.size(); ++lane) {
      Transcript& t = batch[lane];
      Proven& result = results[indices[lane]];
      std::copy_n(challenges[lane].begin(), t.c.size(), t.c.begin());
      result.proof.append(t.gamma);
      result.proof.append(t.c);
      result.proof.append(curve.respond(t));
      result.output = outputs[lane];
    }
    wipe_stack(curve.lanes());
  });
  return results;
}

std::vector<VrfOutput> Vrf::evaluate_all(std::span<const ProveRequest> requests) const {
  std::vector<VrfOutput> results(requests.size());
  in_lanes(requests, [&](const Curve& curve, Suite suite, auto batch, auto indices) {
    curve.evaluate(suite, batch);
    const Hash::Digests outputs = outputs_of(suite, batch);
    for (std::size_t lane = 0; lane < batch.size(); ++lane) results[indices[lane]] = outputs[lane];
    wipe_stack(curve.lanes());
  });
  return results;
}

// RFC 9381 section 5.3, always validating the key.
std::vector<std::optional<VrfOutput>> Vrf::verify_all(
    std::span<const VerifyRequest> requests) const {
  std::vector<std::optional<VrfOutput>> results(requests.size());
  in_lanes(requests, [&](const Curve& curve, Suite suite, auto batch, auto indices) {
    curve.recommit_vartime(suite, batch);
    const Hash::Digests challenges = challenges_of(suite, batch);
    const Hash::Digests outputs = outputs_of(suite, batch);
    for (std::size_t lane = 0; lane < batch.size(); ++lane) {
      const Transcript& t = batch[lane];
      if (t.well_formed && std::equal(t.c.begin(), t.c.end(), challenges[lane].begin())) {
        results[indices[lane]] = outputs[lane];
      }
    }
  });
  return results;
}

Proven Vrf::prove(const ProveRequest& request) const { return prove_all({&request, 1})[0]; }

VrfOutput Vrf::evaluate(const ProveRequest& request) const {
  return evaluate_all({&request, 1})[0];
}

std::optional<VrfOutput> Vrf::verify(const VerifyRequest& request) const {
  return verify_all({&request, 1})[0];
}

}  // namespace qeep
