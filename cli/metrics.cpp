#include <array>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/daemon_call.h"
#include "cli/output.h"

namespace qeep::cli {
namespace {

// One field of the status. A name that ends in _total is a counter, and any other a gauge.
struct Metric {
  const char* part;
  const char* field;
  std::string_view name;
  std::string_view help;
};

// promtool refuses "bits" in a name, so entropy goes without its unit.
constexpr auto kMetrics = std::to_array<Metric>({
    {"sources", "samples_read", "source_samples_read_total", "Samples read."},
    {"sources", "bits_credited", "source_entropy_credited_total", "Bits of entropy credited."},
    {"sources", "reads", "source_reads_total", "Reads from the source."},
    {"sources", "seeds", "source_seeds_total", "Seeds given to the pool."},
    {"sources", "alarms", "source_alarms_total", "Health alarms."},
    {"sources", "claim", "source_entropy_claimed", "Claimed min-entropy, in bits a sample."},
    {"sources", "assessed", "source_entropy_assessed", "The latest assessment, in bits a sample."},
    {"sources", "entropy", "source_entropy_counted", "What is credited, in bits a sample."},
    {"sources", "assessed_at", "source_assessed_timestamp_seconds", "When it was last assessed."},
    {"sources", "bytes_left", "source_left_bytes", "What is unspent of a file source."},
    {"sources", "requests_left", "source_requests_left", "What is left of this month's budget."},
    {"pool", "serving", "pool_serving", "0 while a required source is missing."},
    {"pool", "mixed_requests", "pool_mixed_requests_total", "Requests for mixed bytes."},
    {"pool", "mixed_bytes", "pool_mixed_bytes_total", "Mixed bytes served."},
    {"pool", "blocks_generated", "pool_blocks_generated_total", "Blocks that served them."},
    {"pool", "full_entropy_requests", "pool_full_entropy_requests_total", "Requests filled."},
    {"pool", "full_entropy_bytes", "pool_full_entropy_bytes_total", "Full-entropy bytes served."},
    {"pool", "full_entropy_ready", "pool_full_entropy_ready_bytes", "Ready to be served."},
    {"pool", "full_entropy_left", "pool_full_entropy_left_bytes", "At most this much is left."},
    {"pool", "full_entropy_waiting", "pool_full_entropy_waiting", "Requests that are waiting."},
    {"vrf", "keys", "keys", "Keys in the store."},
    {"vrf", "proofs", "vrf_proofs_total", "Proofs made."},
    {"vrf", "verifications", "vrf_verifications_total", "Proofs checked."},
    {"vrf", "batches", "vrf_batches_total", "Batches that both were merged into."},
    {"beacon", "latest", "beacon_latest_round", "The last round that this member has."},
    {"beacon", "expected", "beacon_expected_round", "The last round that is due."},
    {"kernel_feed", "bytes", "kernel_feed_bytes_total", "Bytes written to the kernel."},
    {"daemon", "connections", "connections", "Open client connections."},
    {"daemon", "memory_locked", "memory_locked", "1 if secrets cannot reach swap."},
    {"daemon", "uptime_seconds", "uptime_seconds", "Time since the daemon started."},
});

std::string metric_heading(std::string_view name, std::string_view help) {
  return fmt::format("# HELP qeep_{0} {1}\n# TYPE qeep_{0} {2}\n", name, help,
                     name.ends_with("_total") ? "counter" : "gauge");
}

// Without control characters, a JSON string is escaped just as Prometheus wants a label's value.
std::string source_label(const Json& source) {
  return "source=" + Json(printable(source.at("name").get<std::string>())).dump();
}

std::string metric_line(std::string_view name, const std::string& labels, const Json& value) {
  if (value.is_null()) return "";
  return fmt::format("qeep_{}{} {}\n", name, labels.empty() ? "" : '{' + labels + '}',
                     value.is_boolean() ? std::to_string(value.get<int>()) : value.dump());
}

std::string metric_text(const Metric& metric, const Json& status) {
  const Json part = status.value(metric.part, Json{});
  std::string lines;
  if (part.is_object()) lines = metric_line(metric.name, "", part.at(metric.field));
  if (part.is_array()) {
    for (const Json& source : part) {
      lines += metric_line(metric.name, source_label(source), source.at(metric.field));
    }
  }
  return lines.empty() ? "" : metric_heading(metric.name, metric.help) + lines;
}

std::string metrics_text(const Json& status) {
  std::string text = metric_heading("source_state", "1 for the state that the source is in.");
  for (const Json& source : status.at("sources")) {
    for (const char* state :
         {"starting", "healthy", "quarantined", "failed", "unreachable", "exhausted"}) {
      text +=
          metric_line("source_state", fmt::format(R"({},state="{}")", source_label(source), state),
                      source.at("state") == state);
    }
  }
  for (const Metric& metric : kMetrics) text += metric_text(metric, status);
  return text + metric_heading("warnings", "Warnings in the status.") +
         metric_line("warnings", "", status.at("warnings").size());
}

// A daemon that is down is reported too: a stale file would show it as healthy for good.
Result<Verdict> run_metrics(const std::optional<std::string>& file, const Globals& globals) {
  if (globals.json) return bad_input("metrics are Prometheus text; use qeep status --json");
  const Result<Json> status = call_daemon(globals, "io.qeep.Entropy.GetStatus", {});
  const std::string text = metric_heading("up", "1 if the daemon answered.") +
                           metric_line("up", "", status.ok()) +
                           (status ? metrics_text(*status) : "");
  QEEP_TRY(write_whole(file, bytes_of(text), 0644));
  if (!status) return status.error();
  return Verdict::kDone;
}

}  // namespace

void add_metrics(Command root) {
  const auto file = std::make_shared<std::optional<std::string>>();
  const Command command = root.subcommand("metrics", "Print the status as Prometheus text");
  command.add("-o,--output", "FILE", *file, "Replace FILE in one step, for node_exporter");
  command.run([file](const Globals& globals) { return run_metrics(*file, globals); });
}

}  // namespace qeep::cli
