#include "base/text.h"
#include "cli/commands.h"
#include "cli/daemon_call.h"
#include "cli/output.h"
#include "protocol/entropy.h"

namespace qeep::cli {
namespace {

// Prometheus's text format. A name that ends in _total is a counter, and any other a gauge.
class MetricsPage {
 public:
  // A metric without a value is left out.
  template <typename T>
  void add(std::string_view name, std::string_view help, const T& value) {
    add_lines(name, help, line(name, "", number(value)));
  }

  template <typename T>
  void add_each(std::span<const protocol::SourceStatus> sources, T protocol::SourceStatus::* field,
                std::string_view name, std::string_view help) {
    std::string lines;
    for (const auto& source : sources) lines += line(name, label(source), number(source.*field));
    add_lines(name, help, lines);
  }

  void add_states(std::span<const protocol::SourceStatus> sources) {
    text_ += heading("source_state", "1 for the state that the source is in.");
    for (const auto& source : sources) {
      for (const std::string_view state : names_of(source.state)) {
        text_ += line("source_state", fmt::format(R"({},state="{}")", label(source), state),
                      number(state == name_of(source.state)));
      }
    }
  }

  void add_findings(std::span<const protocol::SourceStatus> sources) {
    constexpr std::string_view kName = "source_monitor_findings_total";
    std::string lines;
    for (const auto& source : sources) {
      for (const auto& finding : source.monitor.value_or(std::vector<protocol::MonitorFinding>{})) {
        const std::string labels = fmt::format("{},predictor={}", label(source),
                                               json::encode(printable(finding.predictor)));
        lines += line(kName, labels, number(finding.count));
      }
    }
    add_lines(kName, "Times that a predictor of the monitor contradicted the credit.", lines);
  }

  const std::string& text() const { return text_; }

 private:
  template <typename T>
  static std::string number(const T& value) {
    if constexpr (json::Optional<T>) {
      return value ? number(*value) : "";
    } else {
      return json::encode(+value);  // The sign makes a bool 0 or 1.
    }
  }

  // Without control characters, a JSON string is escaped just as Prometheus wants a label's value.
  static std::string label(const protocol::SourceStatus& source) {
    return "source=" + json::encode(printable(source.name));
  }

  static std::string line(std::string_view name, const std::string& labels,
                          std::string_view value) {
    if (value.empty()) return "";
    return fmt::format("qeep_{}{} {}\n", name, labels.empty() ? "" : '{' + labels + '}', value);
  }

  static std::string heading(std::string_view name, std::string_view help) {
    return fmt::format("# HELP qeep_{0} {1}\n# TYPE qeep_{0} {2}\n", name, help,
                       name.ends_with("_total") ? "counter" : "gauge");
  }

  void add_lines(std::string_view name, std::string_view help, const std::string& lines) {
    if (!lines.empty()) text_ += heading(name, help) + lines;
  }

  std::string text_;
};

// promtool refuses "bits" in a name, so entropy goes without its unit.
void add_source_metrics(MetricsPage& page, std::span<const protocol::SourceStatus> sources) {
  using Source = protocol::SourceStatus;
  const auto add = [&](auto field, std::string_view name, std::string_view help) {
    page.add_each(sources, field, fmt::format("source_{}", name), help);
  };
  page.add_states(sources);
  page.add_findings(sources);
  add(&Source::samples_read, "samples_read_total", "Samples read.");
  add(&Source::bits_credited, "entropy_credited_total", "Bits of entropy credited.");
  add(&Source::reads, "reads_total", "Reads from the source.");
  add(&Source::seeds, "seeds_total", "Seeds given to the pool.");
  add(&Source::alarms, "alarms_total", "Health alarms.");
  add(&Source::claim, "entropy_claimed", "Claimed min-entropy, in bits a sample.");
  add(&Source::assessed, "entropy_assessed", "The latest assessment, in bits a sample.");
  add(&Source::entropy, "entropy_counted", "What is credited, in bits a sample.");
  add(&Source::assessed_at, "assessed_timestamp_seconds", "When it was last assessed.");
  add(&Source::bytes_left, "left_bytes", "What is unspent of a file source.");
  add(&Source::requests_left, "requests_left", "What is left of this month's budget.");
}

void add_pool_metrics(MetricsPage& page, const protocol::PoolStatus& pool) {
  page.add("pool_serving", "0 while a required source is missing.", pool.serving);
  page.add("pool_mixed_requests_total", "Requests for mixed bytes.", pool.mixed_requests);
  page.add("pool_mixed_bytes_total", "Mixed bytes served.", pool.mixed_bytes);
  page.add("pool_blocks_generated_total", "Blocks that served them.", pool.blocks_generated);
  page.add("pool_full_entropy_requests_total", "Requests filled.", pool.full_entropy_requests);
  page.add("pool_full_entropy_bytes_total", "Full-entropy bytes served.", pool.full_entropy_bytes);
  page.add("pool_full_entropy_ready_bytes", "Ready to be served.", pool.full_entropy_ready);
  page.add("pool_full_entropy_left_bytes", "At most this much is left.", pool.full_entropy_left);
  page.add("pool_full_entropy_waiting", "Requests that are waiting.", pool.full_entropy_waiting);
}

void add_daemon_metrics(MetricsPage& page, const protocol::DaemonStatus& status) {
  add_source_metrics(page, status.sources);
  add_pool_metrics(page, status.pool);
  page.add("keys", "Keys in the store.", status.vrf.keys);
  page.add("vrf_proofs_total", "Proofs made.", status.vrf.proofs);
  page.add("vrf_verifications_total", "Proofs checked.", status.vrf.verifications);
  page.add("vrf_batches_total", "Batches that both were merged into.", status.vrf.batches);
  if (const auto& beacon = status.beacon) {
    page.add("beacon_latest_round", "The last round that this member has.", beacon->latest);
    page.add("beacon_expected_round", "The last round that is due.", beacon->expected);
  }
  if (const auto& feed = status.kernel_feed) {
    page.add("kernel_feed_bytes_total", "Bytes written to the kernel.", feed->bytes);
  }
  page.add("connections", "Open client connections.", status.daemon.connections);
  page.add("memory_locked", "1 if secrets cannot reach swap.", status.daemon.memory_locked);
  page.add("uptime_seconds", "Time since the daemon started.", status.daemon.uptime_seconds);
  page.add("warnings", "Warnings in the status.", status.warnings.size());
}

// A daemon that is down is reported too: a stale file would show it as healthy for good.
Result<Verdict> run_metrics(const std::optional<std::string>& file, const Globals& globals) {
  if (globals.json) return bad_input("metrics are Prometheus text; use qeep status --json");
  const auto status = call_daemon(globals, protocol::GetStatus{});
  MetricsPage page;
  page.add("up", "1 if the daemon answered.", status.ok());
  if (status) add_daemon_metrics(page, *status);
  QEEP_TRY(write_whole(file, bytes_of(page.text()), 0644));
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
