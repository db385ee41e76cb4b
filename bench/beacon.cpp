// Each step of the threshold VRF on one core, for the group sizes that zkRand reports.
#include <fstream>
#include <memory>

#include "beacon/dealer.h"
#include "beacon/dealing_check.h"
#include "beacon/joint_proof.h"
#include "yardstick_x.h"

namespace qeep::bench {
namespace {

using namespace beacon;

// A stream cipher, as in the daemon, where a system call for each draw would cost more.
void draw(MutableBytes out) { randombytes_internal_implementation.buf(out.data(), out.size()); }

// The most that this process has held.
double peak_mebibytes() {
  std::ifstream status{"/proc/self/status"};
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes / 1024;
}

// A group, and one evaluation by its last members, as far as the proof.
struct Scene {
  Scene(Index threshold, Index size) {
    Proposal proposal{.threshold = threshold};
    for (const Scalar& seed : random_scalars(size, draw)) {
      proposal.members.push_back(IdentityKey{seed.bytes()}.identity());
    }
    const std::vector<Scalar> secrets = random_scalars(size, draw);
    std::vector<CeremonyKey> keys;
    keys.reserve(size);
    for (const Identity& member : proposal.members) {
      keys.push_back(make_ceremony_key(sid_of(proposal), member, secrets[keys.size()], draw));
    }
    configuration = *Configuration::make(proposal, keys);
    dealing = deal(configuration, 1, random_scalar(draw), draw);
    // A sum of dealings costs no more to use than this one.
    const std::array sound{
        SoundDealing{1, &dealing, *check_dealing(configuration, 1, dealing, draw)}};
    group = *Group::form(configuration, sound, nullptr);
    for (Index i = size - threshold + 1; i <= size; ++i) {
      shares.push_back(*open_share(group, sound, i, secrets[i - 1]));
    }
    prove();
  }

  void prove() {
    const Input input{group, alpha};
    for (const Share& share : shares) {
      const Partial partial = make_partial(group, share, input, draw);
      nonces.push_back(NoncePair::draw(group, share, input, draw));
      package.push_back({share.member, partial, nonces.back().points});
      members.push_back(share.member);
      gammas.push_back(check_partial(group, share.member, input, partial).value());
    }
    const JointProof joint = *JointProof::open(group, input, package);
    Scalar sum;
    for (std::size_t i = 0; i < shares.size(); ++i) sum += joint.respond(shares[i], nonces[i]);
    proof = joint.finish(sum);
    output = Vrf::best().verify({Suite::kEll2, group.public_key, alpha, proof}).value();
  }

  Bytes alpha = Bytes(54, 1);
  Configuration configuration;
  Dealing dealing;
  Group group;
  std::vector<Share> shares;
  std::vector<NoncePair> nonces;
  std::vector<Contribution> package;
  std::vector<Index> members;
  std::vector<Point> gammas;
  Proof proof{};
  VrfOutput output;
};

struct Step {
  const char* name;
  int rounds;
  void (*work)(const Scene&);
};

// A partial and its check each include hashing the input to the curve.
constexpr auto kSteps = std::to_array<Step>({
    {"deal", 8, [](const Scene& s) { deal(s.configuration, 1, s.shares[0].secret, draw); }},
    {"check_dealing", 8,
     [](const Scene& s) { QEEP_CHECK(check_dealing(s.configuration, 1, s.dealing, draw).ok()); }},
    {"partial", 100,
     [](const Scene& s) { make_partial(s.group, s.shares[0], {s.group, s.alpha}, draw); }},
    {"check_partial", 100,
     [](const Scene& s) {
       QEEP_CHECK(check_partial(s.group, s.members[0], {s.group, s.alpha}, s.package[0].partial));
     }},
    {"combine", 100,
     [](const Scene& s) {
       const VrfOutput output = output_of(combine(lagrange_weights(s.members), s.gammas));
       QEEP_CHECK(std::ranges::equal(output, s.output));
     }},
    {"respond", 20,
     [](const Scene& s) {
       JointProof::open(s.group, {s.group, s.alpha}, s.package)->respond(s.shares[0], s.nonces[0]);
     }},
    {"verify", 100,
     [](const Scene& s) {
       QEEP_CHECK(Vrf::best().verify({Suite::kEll2, s.group.public_key, s.alpha, s.proof}));
     }},
});

// Its scene is made when it is first needed, so that the peak of memory is no larger group's.
void add_group(Index threshold, Index size) {
  const auto scene = std::make_shared<std::optional<Scene>>();
  for (const Step& step : kSteps) {
    const auto measure = [=](benchmark::State& state) {
      if (!*scene) scene->emplace(threshold, size);
      report_in_x(state, [&] { return seconds_of([&] { step.work(**scene); }); });
      state.counters["peak_MiB"] = peak_mebibytes();
    };
    const std::string name = fmt::format("({},{})/{}", threshold, size, step.name);
    benchmark::RegisterBenchmark(name.c_str(), measure)
        ->UseManualTime()
        ->Iterations(step.rounds)
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace
}  // namespace qeep::bench

int main(int argc, char** argv) try {
  QEEP_CHECK(sodium_init() >= 0);
  for (const auto& [threshold, size] : {std::pair{3, 5}, {9, 16}, {42, 83}, {86, 171}}) {
    qeep::bench::add_group(threshold, size);
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  (void)std::fputs(error.what(), stderr);
  return 1;
}
