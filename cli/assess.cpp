#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress_line.h"
#include "cli/report_output.h"
#include "cli/sample_input.h"
#include "report/capture_report.h"

namespace qeep::cli {
namespace {

struct AssessOptions {
  using Number = std::optional<std::uint64_t>;

  ReadingOptions reading;
  Number blocks, block_size;
  std::optional<double> claim, restart;
  bool iid = false;
  Number seed;
  Number n_in, n_out, nw;
  std::optional<double> h_prime;
  std::optional<std::string> html;
  Number threads;
};

Result<CapturePlan> plan_from(const AssessOptions& options, int bits) {
  CapturePlan plan{.bits = bits, .claim = options.claim, .restart_estimate = options.restart};
  plan.block_samples = options.block_size.value_or(plan.block_samples);
  plan.most_blocks = options.blocks.value_or(plan.most_blocks);
  if (options.iid) plan.iid_seed = options.seed.value_or(1);
  if (options.n_in) {
    plan.conditioner = {*options.n_in, *options.n_out, options.nw.value_or(*options.n_out),
                        options.h_prime};
  }
  QEEP_TRY(validate(plan));
  return plan;
}

Result<report::CaptureReport> make_capture_report(const AssessOptions& options) {
  ProgressLine progress;
  SampleInput input = QEEP_TRY(SampleInput::open(options.reading));
  CaptureScan scan{QEEP_TRY(plan_from(options, input.encoding().bits))};
  QEEP_TRY(input.read_all([&](ByteView samples) {
    scan.add(samples);
    progress.show("Reading", input.done());
    return Ok{};
  }));
  progress.show("");
  auto file = QEEP_TRY(input.finish());
  const Work work{.threads = QEEP_TRY(thread_count(options.threads)),
                  .progress = [&](double done) { progress.show("Assessing", done); }};
  auto findings = QEEP_TRY(std::move(scan).assess(work).at(printable(options.reading.file)));
  return report::judge(std::move(file), std::move(findings));
}

Result<Verdict> run_assess(const AssessOptions& options, const Globals& globals) {
  QEEP_TRY(thread_count(options.threads));
  ReportOutput output = QEEP_TRY(ReportOutput::open(options.html, options.reading, globals));
  const report::CaptureReport result = QEEP_TRY(make_capture_report(options));
  QEEP_TRY(output.write(result));
  return result.verdict.passed ? Verdict::kDone : Verdict::kNegative;
}

void add_test_options(Command command, AssessOptions& options) {
  command.add("--claim", "H", options.claim, "Fail unless the data supports H bits a sample");
  const Argument iid = command.flag("--iid", options.iid, "Also run the IID tests");
  command.add("--seed", "N", options.seed, "For their shuffles (1)").needs(iid);
  command.add("--restart", "H", options.restart, "Test H on 1,000 restarts of 1,000 samples");
  const Argument n_in = command.add("--n-in", "BITS", options.n_in, "A conditioner's input");
  n_in.needs(command.add("--n-out", "BITS", options.n_out, "Its output").needs(n_in));
  command.add("--nw", "BITS", options.nw, "Its narrowest width (its output's)").needs(n_in);
  command
      .add("--h-prime", "H", options.h_prime,
           "If it is not vetted, the entropy in a bit of its output")
      .needs(n_in);
}

}  // namespace

void add_assess(Command root) {
  const auto options = std::make_shared<AssessOptions>();
  const Command command = root.subcommand("assess", "Estimate a capture's entropy by SP 800-90B");
  options->reading.declare(command, ReadingOptions::Wants::kSamples);
  command.add("--blocks", "N", options->blocks, "The most blocks to assess (10)");
  command.add("--block-size", "N", options->block_size, "Samples in a block (1000000)");
  add_test_options(command, *options);
  command.add("--html", "FILE", options->html, "Also write the report as one HTML page");
  command.add("--threads", "N", options->threads, "The most cores to use (all)");
  command.run([options](const Globals& globals) { return run_assess(*options, globals); });
}

}  // namespace qeep::cli
