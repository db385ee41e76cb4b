#include <fmt/format.h>

#include <thread>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/daemon_call.h"
#include "cli/output.h"
#include "protocol/beacon.h"
#include "protocol/entropy.h"

namespace qeep::cli {
namespace {

using protocol::DaemonStatus;

std::string what_is_left(const protocol::SourceStatus& source) {
  if (source.bytes_left) return format_size(*source.bytes_left);
  if (source.requests_left) return format_count(*source.requests_left) + " requests";
  return "-";
}

std::string sources_table(std::span<const protocol::SourceStatus> sources) {
  if (sources.empty()) return "No sources: mixed bytes come from the kernel alone.\n";
  Table table{{"SOURCE", "KIND", "STATE", ">ENTROPY", ">SAMPLES READ", ">BITS CREDITED", ">LEFT",
               ">ALARMS", "REASON"}};
  for (const auto& source : sources) {
    table.add_row({source.name, source.kind, std::string{name_of(source.state)},
                   fmt::format("{}/{}", source.entropy, source.bits),
                   format_count(source.samples_read),
                   source.credit ? format_count(source.bits_credited) : "no credit",
                   what_is_left(source), format_count(source.alarms), source.reason});
  }
  return table.text();
}

// Such as "120 requests from 3 blocks (40.0 each)".
std::string merge_text(std::uint64_t requests, std::uint64_t batches, std::string_view batch) {
  std::string text = fmt::format("{} request{}", format_count(requests), requests == 1 ? "" : "s");
  if (requests == 0 || batches == 0) return text;
  return fmt::format("{} from {} {}{} ({:.1f} each)", text, format_count(batches), batch,
                     batches == 1 ? "" : "s",
                     static_cast<double>(requests) / static_cast<double>(batches));
}

std::string pool_lines(const DaemonStatus& status) {
  const auto& pool = status.pool;
  std::uint64_t reads = 0;
  for (const auto& source : status.sources) {
    if (source.credit) reads += source.reads;
  }
  const auto& left = pool.full_entropy_left;
  return fmt::format(
      "Mixed bytes    {} served, {}\n"
      "Full entropy   {} served, {}; {} ready{}\n",
      format_size(pool.mixed_bytes),
      merge_text(pool.mixed_requests, pool.blocks_generated, "block"),
      format_size(pool.full_entropy_bytes), merge_text(pool.full_entropy_requests, reads, "read"),
      format_size(pool.full_entropy_ready),
      left ? fmt::format(", at most {} left", format_size(*left)) : "");
}

std::string vrf_line(const protocol::VrfStatus& vrf) {
  const std::uint64_t proofs = vrf.proofs;
  const std::uint64_t checks = vrf.verifications;
  return fmt::format("VRF            {}; keys: {}, threads: {}, back end: {}\n",
                     merge_text(proofs + checks, vrf.batches, "run"), format_count(vrf.keys),
                     format_count(vrf.threads), vrf.backend);
}

std::string beacon_line(const std::optional<protocol::BeaconSummary>& beacon) {
  if (!beacon) return "";
  return fmt::format("Beacon         {}: {}\n", beacon->step, printable(beacon->summary));
}

std::string daemon_lines(const DaemonStatus& status) {
  const auto& daemon = status.daemon;
  const auto seconds = daemon.uptime_seconds;
  std::string text = fmt::format("Daemon         qeepd {}, up {}:{:02}:{:02}, memory {}\n",
                                 daemon.version, seconds / 3600, seconds / 60 % 60, seconds % 60,
                                 daemon.memory_locked ? "locked" : "not locked");
  if (!status.pool.serving) {
    text += fmt::format("NOT SERVING    {}\n", printable(status.pool.reason));
  }
  for (const auto& warning : status.warnings) {
    text += fmt::format("Warning        {}\n", printable(warning));
  }
  return text;
}

std::string status_text(const DaemonStatus& status) {
  return sources_table(status.sources) + '\n' + pool_lines(status) + vrf_line(status.vrf) +
         beacon_line(status.beacon) + daemon_lines(status);
}

Verdict verdict_on(const DaemonStatus& status) {
  const bool well = std::ranges::all_of(status.sources, is_well, &protocol::SourceStatus::state);
  const auto beacon_is = [&](protocol::BeaconStep step) {
    return status.beacon && status.beacon->step == name_of(step);
  };
  const bool beacon_is_down =
      beacon_is(protocol::BeaconStep::kStalled) || beacon_is(protocol::BeaconStep::kFailed);
  return well && !beacon_is_down && status.pool.serving ? Verdict::kDone : Verdict::kNegative;
}

// What a watcher is shown: the status, or why there is none. `changes` leaves out the clock.
struct StatusView {
  std::string text;
  std::string changes;
};

StatusView look_at_daemon(const Globals& globals) {
  Result<DaemonStatus> status = call_daemon(globals, protocol::GetStatus{});
  if (!status) {
    const std::string words = printable(status.error().message);
    return {(globals.json ? fmt::format(R"({{"error":{}}})", json::encode(words)) : words) + '\n',
            words};
  }
  std::string text = globals.json ? json::encode(*status) + '\n' : status_text(*status);
  status->daemon.uptime_seconds = 0;
  status->daemon.connections = 0;
  return {std::move(text), json::encode(*status)};
}

// Redraws a terminal. Anything else gets the status again after each change.
Result<Verdict> watch_status(const Globals& globals) {
  const bool redraw = isatty(STDOUT_FILENO) == 1 && !globals.json;
  for (std::string shown;; std::this_thread::sleep_for(std::chrono::milliseconds{500})) {
    const StatusView view = look_at_daemon(globals);
    if (redraw) {
      QEEP_TRY(print("\x1b[H\x1b[J" + view.text));
    } else if (std::exchange(shown, view.changes) != view.changes) {
      QEEP_TRY(print(globals.json ? view.text
                                  : fmt::format("{}\n{}\n", format_time(unix_time()), view.text)));
    }
  }
}

Result<Verdict> run_status(const Globals& globals) {
  const DaemonStatus status = QEEP_TRY(call_daemon(globals, protocol::GetStatus{}));
  QEEP_TRY(print_either(globals, status, status_text(status)));
  return verdict_on(status);
}

}  // namespace

void add_status(Command root) {
  const auto watch = std::make_shared<bool>(false);
  const Command command =
      root.subcommand("status", "Show the sources and the pool; exit 1 if a source is unwell");
  command.flag("--watch", *watch, "Follow changes until interrupted");
  command.run([watch](const Globals& globals) {
    return *watch ? watch_status(globals) : run_status(globals);
  });
}

}  // namespace qeep::cli
