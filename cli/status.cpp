#include <fmt/format.h>

#include <nlohmann/json.hpp>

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
  Table table{
      {"SOURCE", "KIND", "STATE", ">SAMPLES READ", ">BITS CREDITED", ">LEFT", ">ALARMS", "REASON"}};
  for (const Json& source : sources) {
    table.add_row({source.at("name"), source.at("kind"), source.at("state"),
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
         vrf_line(status.at("vrf")) + daemon_lines(status);
}

Verdict verdict_on(const Json& status) {
  const bool well = std::ranges::all_of(status.at("sources"), [](const Json& source) {
    return source.at("state") == "healthy" || source.at("state") == "starting";
  });
  return well && status.at("pool").at("serving") ? Verdict::kDone : Verdict::kNegative;
}

Result<Verdict> run_status(const Globals& globals) {
  const Json status = QEEP_TRY(call_daemon(globals, "io.qeep.Entropy.GetStatus", {}));
  QEEP_TRY(globals.json ? print_json(status) : print(status_text(status)));
  return verdict_on(status);
}

}  // namespace

void add_status(Command root) {
  root.subcommand("status", "Show the sources and the pool; exit 1 if a source is unwell")
      .run(run_status);
}

}  // namespace qeep::cli
