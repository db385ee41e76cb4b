// What cardano-cli prints, and the epochs and pool ids that go with it.
#include "tests/fuzz/fuzz.h"
#include "vrfd/cardano/epoch.h"
#include "vrfd/cardano/pool_id.h"

namespace qeep::fuzz {
namespace {

void check_protocol_state(Input input) {
  constexpr std::int64_t kNow = 1'750'000'000;
  const Network network =
      *Network::find(std::array{"mainnet", "preprod", "preview"}[input.byte() % 3U]);
  const Result<Epoch> epoch = Epoch::find(network, input.until(' '), kNow);
  const Result<ProtocolState> state = ProtocolState::parse(input.rest());
  if (!accepted(epoch) || !accepted(state)) return;
  const Result<Bytes> nonce = epoch->nonce_from(*state);
  if (!accepted(nonce)) return;
  QEEP_CHECK(nonce->empty() || nonce->size() == 32);
  QEEP_CHECK(state->last_slot >= network.nonce_final_slot(epoch->number() - 1));
  QEEP_CHECK(state->last_slot < epoch->end_slot());
}

Texts protocol_state_seeds() {
  const std::string state =
      fmt::format(R"({{"lastSlot":118100000,"epochNonce":"{0}","lastEpochBlockNonce":null,)"
                  R"("candidateNonce":{{"tag":"Nonce","contents":"{0}"}}}})",
                  std::string(64, 'a'));
  return {options({0}) + "470 " + state, options({0}) + "471 title\n" + state};
}

void check_stake_snapshot(Input input) {
  const auto snapshot = static_cast<Snapshot>(input.byte() % 3);
  const Result<std::string> id = parse_pool_id(input.until(' '));
  std::optional<std::string> wanted;
  if (accepted(id)) wanted = *id;
  QEEP_CHECK(!wanted || (wanted->size() == 56 && *parse_pool_id(*wanted) == *wanted));
  const Result<PoolStake> stake = PoolStake::parse(input.rest(), snapshot, wanted);
  if (!accepted(stake)) return;
  QEEP_CHECK(stake->total != 0 && stake->pool <= stake->total);
  QEEP_CHECK(!wanted || stake->pool_id == wanted);
}

Texts stake_snapshot_seeds() {
  return {options({1}) + "pool1pu5jlj4q9w9jlxeu370a3c9myx47md5j5m2str0naunn2q3lkdy " +
              R"({"pools":{"0f292fcaa02b8b2f9b3c8f9fd8e0bb21abedb692a6d5058df3ef2735":)"
              R"({"stakeSet":5}},"total":{"stakeSet":21700000000000001}})",
          options({0}) + R"( {"poolStakeMark":"1","activeStakeMark":2})"};
}

const Parser kProtocolState{"cardano", check_protocol_state, protocol_state_seeds,
                            "current next NeutralNonce null chainDepState", 5000};
const Parser kStakeSnapshot{"cardano", check_stake_snapshot, stake_snapshot_seeds,
                            "stakeMark stakeGo poolStakeSet activeStakeSet 0x 1e16", 5000};

}  // namespace
}  // namespace qeep::fuzz
