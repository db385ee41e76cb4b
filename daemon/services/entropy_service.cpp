#include "daemon/services/entropy_service.h"

#include <nlohmann/json.hpp>

#include "base/protocol.h"
#include "daemon/services/byte_stream.h"

namespace qeep {
namespace {

using varlink::Answer;
using varlink::Call;
using varlink::Json;

constexpr std::string_view kEntropyDescription = R"(# Random bytes, and the state of their sources.
interface io.qeep.Entropy

type Source (
  name: string,
  kind: string,
  state: (starting, healthy, quarantined, failed, unreachable, exhausted),
  reason: string,
  samples_read: int,
  bits_credited: int,
  alarms: int,
  # The file, folder, device or URL.
  place: string,
  bits: int,
  # Min-entropy in bits a sample: as claimed, as last assessed, and as credited now.
  claim: ?float,
  assessed: ?float,
  entropy: float,
  # In seconds since 1970.
  assessed_at: ?int,
  credit: bool,
  required: bool,
  seeds: int,
  reads: int,
  # io_uring or plain, for files and devices.
  reader: ?string,
  # For files: what is unspent, as an upper bound.
  bytes_left: ?int,
  samples_left: ?int,
  # For web services: what is left of this month's budget.
  requests_left: ?int
)

type Pool (
  # False, with a reason, while a required source is missing.
  serving: bool,
  reason: string,
  mixed_requests: int,
  mixed_bytes: int,
  # The mixed requests were merged into this many calls to the generator.
  blocks_generated: int,
  full_entropy_requests: int,
  full_entropy_bytes: int,
  full_entropy_ready: int,
  # An upper bound, absent while a device or service can go on delivering.
  full_entropy_left: ?int,
  full_entropy_waiting: int
)

type Vrf (
  # portable or mulx, with +avx2 where there are lanes.
  backend: string,
  threads: int,
  keys: int,
  proofs: int,
  verifications: int,
  # The proofs and verifications were merged into this many batches.
  batches: int,
  # Of leader schedules.
  slots: int
)

type KernelFeed (bytes: int, reason: string)

# io.qeep.Beacon.GetStatus has the rest.
type Beacon (name: string, step: string, summary: string, latest: int, expected: int)

type Daemon (
  version: string,
  uptime_seconds: int,
  memory_locked: bool,
  connections: int
)

# Up to 65,536 bytes, as hex. Full-entropy bytes wait for up to timeout_ms, 10,000 by default.
method GetRandom(size: int, full_entropy: ?bool, timeout_ms: ?int) -> (bytes: string)

method GetStatus() -> (
  sources: []Source,
  warnings: []string,
  pool: Pool,
  vrf: Vrf,
  kernel_feed: ?KernelFeed,
  beacon: ?Beacon,
  daemon: Daemon
)

# With "upgrade": true. A request is then u32le size, u32le flags (bit 0: full entropy), and a
# reply is u32le size, u32le status and the bytes.
method OpenStream(timeout_ms: ?int) -> ()

error NotEnoughEntropy (reason: string)
error LimitExceeded (limit: string, maximum: int, reason: string)
)";

Answer bytes_answer(ByteView bytes) {
  return Answer::success_text(R"({"bytes":")" + to_hex(bytes) + "\"}");
}

Answer not_enough_entropy(const Error& error) {
  return Answer::refusal("io.qeep.Entropy.NotEnoughEntropy", error.message);
}

void get_full_entropy(Call& call, Randomness& randomness, std::size_t size, Duration patience) {
  if (const auto denial = randomness.full_entropy_denial(call.peer())) {
    call.answer(Answer::permission_denied(*denial));
    return;
  }
  const varlink::LateAnswer late = call.defer(Order::kBarrier, 2 * size);
  const auto done = [late](Result<Draw> draw) {
    late.give(draw ? bytes_answer(draw->bytes) : not_enough_entropy(draw.error()));
  };
  randomness.full_entropy({size, randomness.now() + patience, [late] { return late.abandoned(); },
                           done, call.peer().uid});
}

void get_random(Call& call, Randomness& randomness) {
  const auto size = static_cast<std::size_t>(call.get<std::int64_t>("size"));
  const std::optional<Duration> patience = call.patience(kDefaultWait);
  if (!patience) return;
  if (size > kMaxGetRandom) {
    call.answer(Answer::invalid_parameter(
        "size", fmt::format("size is 0 to {}; use OpenStream for more", kMaxGetRandom)));
  } else if (!call.connection().has_room(2 * size)) {
    call.answer(Answer::over_allowance());
  } else if (call.optional<bool>("full_entropy").value_or(false)) {
    get_full_entropy(call, randomness, size, *patience);
  } else {
    SecretBytes bytes;
    const Status drawn = randomness.mixed(bytes.extend(size));
    call.answer(drawn ? bytes_answer(bytes) : not_enough_entropy(drawn.error()));
  }
}

void open_stream(Call& call, Randomness& randomness) {
  if (const std::optional<Duration> patience = call.patience(kDefaultWait)) {
    call.answer(Answer::success_text("{}"));
    call.connection().upgrade(make_byte_stream(randomness, *patience));
  }
}

Json pool_status(Randomness& randomness) {
  const Pool& pool = randomness.pool();
  const Generator& generator = randomness.generator();
  const Status serving = pool.check_serving();
  const std::uint64_t left = pool.reachable();
  return {{"serving", serving.ok()},
          {"reason", serving ? "" : serving.error().message},
          {"mixed_requests", generator.mixed_counts().requests},
          {"mixed_bytes", generator.mixed_counts().bytes},
          {"blocks_generated", generator.blocks_generated()},
          {"full_entropy_requests", generator.full_entropy_counts().requests},
          {"full_entropy_bytes", generator.full_entropy_counts().bytes},
          {"full_entropy_ready", pool.stock()},
          {"full_entropy_left", left == Supply::kEndless ? Json{} : Json(left)},
          {"full_entropy_waiting", randomness.waiting()}};
}

}  // namespace

void add_entropy_service(varlink::Registry& registry, Randomness& randomness, StatusBoard& board) {
  board.add([&](Json& status) { status["pool"] = pool_status(randomness); });
  registry.add(kEntropyDescription,
               {{"GetRandom", [&](Call& call) { get_random(call, randomness); }},
                {"GetStatus", [&](Call& call) { call.answer(Answer::success(board.read())); }},
                {"OpenStream", [&](Call& call) { open_stream(call, randomness); }}},
               {"OpenStream"});
}

}  // namespace qeep
