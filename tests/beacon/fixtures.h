// Groups for tests, made from a seed.
#pragma once

#include <memory>
#include <random>

#include "beacon/dealer.h"
#include "beacon/dealing_check.h"
#include "beacon/group.h"

namespace qeep::beacon {

inline Random seeded_random(std::uint64_t seed) {
  return [engine = std::make_shared<std::mt19937_64>(seed)](MutableBytes out) {
    for (std::uint8_t& byte : out) byte = static_cast<std::uint8_t>((*engine)());
  };
}

// Members who have each made a key for one ceremony.
struct Gathering {
  Gathering(Index threshold, Index size, std::uint64_t seed = 1)
      : random{seeded_random(seed)},
        proposal{.schedule = {"test", 1'000'000, 250}, .threshold = threshold},
        secrets{random_scalars(size, random)} {
    while (identities.size() < size) {
      proposal.members.push_back(identities.emplace_back(random_scalar(random).bytes()).identity());
    }
    for (Index i = 0; i < size; ++i) {
      keys.push_back(make_ceremony_key(sid_of(proposal), proposal.members[i], secrets[i], random));
    }
    configuration = *Configuration::make(proposal, keys);
  }

  Dealing honest_dealing(Index dealer) const {
    return deal(configuration, dealer, random_scalar(random), random);
  }
  Result<std::vector<Point>> check(Index dealer, const Dealing& dealing) const {
    return check_dealing(configuration, dealer, dealing, random);
  }

  Random random;
  Proposal proposal;
  std::vector<Scalar> secrets;
  std::vector<IdentityKey> identities;
  std::vector<CeremonyKey> keys;
  Configuration configuration;
};

// The group that some dealings form, with every share.
struct Formed {
  Formed(const Gathering& gathering, const std::vector<Dealing>& dealings) {
    std::vector<SoundDealing> sound;
    for (Index dealer = 1; dealer <= dealings.size(); ++dealer) {
      sound.push_back(
          {dealer, &dealings[dealer - 1], *gathering.check(dealer, dealings[dealer - 1])});
    }
    group = *Group::form(gathering.configuration, sound, nullptr);
    for (Index i = 1; i <= group.size(); ++i) {
      shares.push_back(*open_share(group, sound, i, gathering.secrets[i - 1]));
    }
  }

  static Formed honestly(const Gathering& gathering) {
    std::vector<Dealing> dealings;
    for (Index dealer = 1; dealer <= gathering.proposal.threshold; ++dealer) {
      dealings.push_back(gathering.honest_dealing(dealer));
    }
    return {gathering, dealings};
  }

  Group group;
  std::vector<Share> shares;
};

// The wire form of the point plus the base point.
inline PointBytes shifted(const PointBytes& wire) {
  return wire_multiples(curve().add(from_wire_point(wire).value(), curve().base()),
                        std::array{Scalar{1}})[0];
}

}  // namespace qeep::beacon
