#include "beacon/group.h"

#include "beacon/challenges.h"
#include "beacon/chunk_logs.h"
#include "beacon/disclosed.h"

namespace qeep::beacon {
namespace {

std::vector<Point> add_commitments(std::span<const SoundDealing> dealings,
                                   std::span<const Scalar> weights) {
  std::vector<Point> sums(dealings.front().commitments.size());
  std::vector<Point> column(dealings.size());
  for (std::size_t m = 0; m < sums.size(); ++m) {
    std::ranges::transform(dealings, column.begin(),
                           [m](const SoundDealing& each) { return each.commitments[m]; });
    sums[m] = curve().sum_vartime(weights, column);
  }
  return sums;
}

// C_ij - d_i R_j, for each chunk.
std::vector<Point> decrypt_chunks(const Dealing& dealing, Index member, const Scalar& secret) {
  std::vector<Point> chunks = from_wire_points(dealing.c.at(member - 1)).value();
  const std::vector<Point> r = from_wire_points(dealing.r).value();
  std::vector<Point> masks = bulk().times_each(r, std::vector(kChunks, secret));
  for (std::size_t j = 0; j < kChunks; ++j) chunks[j] = curve().subtract(chunks[j], masks[j]);
  wipe(masks.data(), masks.size() * sizeof(Point));
  return chunks;
}

}  // namespace

Hash512 digest_of(const Dealing& dealing) { return hash_of("msg", dealing); }

Hash512 gid_of(const Configuration& configuration, const Selection& selection) {
  return hash_of("group", configuration.id, selection.dealings);
}

Result<Group> Group::form(const Configuration& configuration,
                          std::span<const SoundDealing> dealings, const Group* previous) {
  Group group{.threshold = configuration.threshold, .members = configuration.members};
  std::vector<Index> dealers;
  for (const SoundDealing& each : dealings) {
    QEEP_CHECK(dealers.empty() || dealers.back() < each.dealer);
    dealers.push_back(each.dealer);
    group.selection.dealings.push_back({each.dealer, digest_of(*each.dealing)});
  }
  group.id = gid_of(configuration, group.selection);
  group.weights = previous ? lagrange_weights(dealers) : std::vector(dealers.size(), Scalar{1});

  const std::vector<Point> commitments = add_commitments(dealings, group.weights);
  group.public_key = encode(commitments[0]);
  if (commitments[0].is_neutral()) return bad_input("the dealings add up to a key of zero");
  if (previous && previous->public_key != group.public_key) {
    return bad_input("the dealings would change the beacon's public key");
  }
  for (Index i = 1; i <= group.size(); ++i) {
    group.member_keys.push_back(
        curve().sum_vartime(powers_of(Scalar{i}, commitments.size()), commitments));
  }
  return group;
}

// The answer is yes unless a file or a dealing is damaged, and is then reported.
bool Share::fits(const Group& group) const {
  return disclosed(curve().subtract(curve().base_times(secret), group.key_of(member)).is_neutral());
}

Result<Share> open_share(const Group& group, std::span<const SoundDealing> dealings, Index member,
                         const Scalar& ceremony_secret) {
  Share share{member};
  std::vector<Point> oversized;
  std::vector<Scalar> oversized_weights;
  for (std::size_t d = 0; d < dealings.size(); ++d) {
    std::vector<Point> chunks = decrypt_chunks(*dealings[d].dealing, member, ceremony_secret);
    std::vector<PointBytes> encoded = encode(chunks);
    Scalar weight = group.weights[d];
    for (std::size_t j = 0; j < kChunks; ++j, weight = weight * Scalar{256}) {
      // Only a cheating dealer sends more than a byte, and it knows what it sent.
      if (const std::int64_t byte = byte_log(encoded[j]); disclosed(byte >= 0)) {
        share.secret += weight * Scalar::of_signed(byte);
      } else {
        oversized.push_back(chunks[j]);
        oversized_weights.push_back(weight);
      }
    }
    wipe(chunks.data(), chunks.size() * sizeof(Point));
    wipe(encoded.data(), encoded.size() * sizeof(PointBytes));
  }
  const auto logs = wide_logs_vartime(oversized, chunk_bound(group.size()));
  for (std::size_t i = 0; logs && i < logs->size(); ++i) {
    share.secret += oversized_weights[i] * Scalar::of_signed((*logs)[i]);
  }
  if (!share.fits(group)) return bad_input("this member's ceremony key does not decrypt its share");
  return share;
}

}  // namespace qeep::beacon
