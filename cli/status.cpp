#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/daemon_call.h"
#include "cli/output.h"

namespace qeep::cli {
namespace {

std::string what_is_left(const Json& source) {
  if (const Json& bytes = source.at("bytes_left"); !bytes.is_null()) return format_size(bytes);
  if (const Json& requests = source.at("requests_left"); !requests.is_null()) {
    return format_count(requests) + " requests";
  }
  return "-";
}

std::string sources_table(const Json& sources) {
  if (sources.empty()) return "No sources: mixed bytes come from the kernel alone.\n";
  Table table{{"SOURCE", "KIND", "STATE", ">ENTROPY", ">SAMPLES READ", ">BITS CREDITED", ">LEFT",
               ">ALARMS", "REASON"}};
  for (const Json& source : sources) {
    table.add_row(
        {source.at("name"), source.at("kind"), source.at("state"),
         fmt::format("{}/{}", source.at("entropy").get<double>(), source.at("bits").get<int>()),
         format_count(source.at("samples_read")),
         source.at("credit") ? format_count(source.at("bits_credited")) : "no credit",
         what_is_left(source), format_count(source.at("alarms")), source.at("reason")});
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

std::string pool_lines(const Json& status) {
  const Json& pool = status.at("pool");
  std::uint64_t reads = 0;
  for (const Json& source : status.at("sources")) {
    if (source.at("credit")) reads += source.at("reads").get<std::uint64_t>();
  }
  const Json& left = pool.at("full_entropy_left");
  return fmt::format(
      "Mixed bytes    {} served, {}\n"
      "Full entropy   {} served, {}; {} ready{}\n",
      format_size(pool.at("mixed_bytes")),
      merge_text(pool.at("mixed_requests"), pool.at("blocks_generated"), "block"),
      format_size(pool.at("full_entropy_bytes")),
      merge_text(pool.at("full_entropy_requests"), reads, "read"),
      format_size(pool.at("full_entropy_ready")),
      left.is_null() ? "" : fmt::format(", at most {} left", format_size(left)));
}

std::string vrf_line(const Json& vrf) {
  const std::uint64_t proofs = vrf.at("proofs");
  const std::uint64_t checks = vrf.at("verifications");
  return fmt::format("VRF            {}; keys: {}, threads: {}, back end: {}\n",
                     merge_text(proofs + checks, vrf.at("batches"), "run"),
                     format_count(vrf.at("keys")), format_count(vrf.at("threads")),
                     vrf.at("backend").get<std::string>());
}

std::string beacon_line(const Json& beacon) {
  if (beacon.is_null()) return "";
  return fmt::format("Beacon         {}: {}\n", beacon.at("step").get<std::string>(),
                     printable(beacon.at("summary").get<std::string>()));
}

std::string daemon_lines(const Json& status) {
  const Json& daemon = status.at("daemon");
  const auto seconds = daemon.at("uptime_seconds").get<std::uint64_t>();
  std::string text =
      fmt::format("Daemon         qeepd {}, up {}:{:02}:{:02}, memory {}\n",
                  daemon.at("version").get<std::string>(), seconds / 3600, seconds / 60 % 60,
                  seconds % 60, daemon.at("memory_locked") ? "locked" : "not locked");
  if (const Json& pool = status.at("pool"); pool.at("serving") == false) {
    text += fmt::format("NOT SERVING    {}\n", printable(pool.at("reason").get<std::string>()));
  }
  for (const Json& warning : status.at("warnings")) {
    text += fmt::format("Warning        {}\n", printable(warning.get<std::string>()));
  }
  return text;
}

std::string status_text(const Json& status) {
  return sources_table(status.at("sources")) + '\n' + pool_lines(status) +
         vrf_line(status.at("vrf")) + beacon_line(status.value("beacon", Json{})) +
         daemon_lines(status);
}

Verdict verdict_on(const Json& status) {
  const bool well = std::ranges::all_of(status.at("sources"), [](const Json& source) {
    return source.at("state") == "healthy" || source.at("state") == "starting";
  });
  return well && status.at("pool").at("serving") ? Verdict::kDone : Verdict::kNegative;
}

// What a watcher is shown: the status, or why there is none. `changes` leaves out the clock.
struct StatusView {
  std::string text;
  std::string changes;
};

StatusView look_at_daemon(const Globals& globals) {
  Result<Json> status = call_daemon(globals, "io.qeep.Entropy.GetStatus", {});
  if (!status) {
    const std::string words = printable(status.error().message);
    return {(globals.json ? Json{{"error", words}}.dump() : words) + '\n', words};
  }
  std::string text = globals.json ? status->dump() + '\n' : status_text(*status);
  status->at("daemon").erase("uptime_seconds");
  status->at("daemon").erase("connections");
  return {std::move(text), status->dump()};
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
  const Json status = QEEP_TRY(call_daemon(globals, "io.qeep.Entropy.GetStatus", {}));
  QEEP_TRY(globals.json ? print_json(status) : print(status_text(status)));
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
