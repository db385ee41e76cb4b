#include <algorithm>
#include <filesystem>

#include "base/cpu.h"
#include "base/text.h"
#include "cli/assess_input.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress_line.h"

namespace qeep::cli {
namespace {

struct AssessOptions {
  using Number = std::optional<std::uint64_t>;

  std::string file;
  Number bits, word_bits, low_bit;
  std::optional<std::string> format, byte_order;
  Number offset, samples, blocks, block_size;
  std::optional<double> claim, restart;
  bool iid = false;
  Number seed;
  Number n_in, n_out, nw;
  std::optional<double> h_prime;
  std::optional<std::string> html;
  Number threads;
};

// Anything this large is refused, with the right range, by validate().
int small_number(std::uint64_t number) {
  return static_cast<int>(std::min<std::uint64_t>(number, 1'000'000));
}

Result<SampleEncoding> encoding_from(const AssessOptions& options) {
  SampleEncoding encoding{.format_given = options.format.has_value(),
                          .bits = small_number(*options.bits),
                          .word_bits = small_number(options.word_bits.value_or(8))};
  if (options.format) encoding.format = QEEP_TRY(parse_format(*options.format).at("--format"));
  if (options.byte_order) {
    encoding.byte_order = QEEP_TRY(parse_byte_order(*options.byte_order).at("--byte-order"));
  }
  if (options.low_bit) encoding.low_bit = small_number(*options.low_bit);
  // --bits 16 can only mean words that are split into bytes.
  if (encoding.bits > 8 && encoding.bits % 8 == 0 && !options.word_bits && !options.low_bit) {
    encoding.word_bits = std::exchange(encoding.bits, 8);
  }
  QEEP_TRY(validate(encoding));
  return encoding;
}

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

Result<report::CaptureReport> make_capture_report(const CaptureInput& input,
                                                  const CapturePlan& plan, int threads) {
  ProgressLine progress;
  const auto stage = [&](const char* name) {
    return [&, name](double done) { progress.show(fmt::format("{} {:.0f}%", name, 100 * done)); };
  };
  CaptureScan scan{plan};
  auto file = QEEP_TRY(scan_capture(input, scan, stage("Reading")));
  const Work work{.threads = threads, .progress = stage("Assessing")};
  auto findings = QEEP_TRY(std::move(scan).assess(work).at(printable(input.path)));
  return report::judge(std::move(file), std::move(findings));
}

// Before the work, so that a wrong path costs no wait.
Result<std::optional<Output>> open_page(const AssessOptions& options, const Globals& globals) {
  if (!options.html) return std::optional<Output>{};
  if (globals.json && options.html == "-") {
    return bad_input("--json and --html - both print; name a file for --html");
  }
  std::error_code absent;
  if (std::filesystem::equivalent(*options.html, options.file == "-" ? "/dev/stdin" : options.file,
                                  absent)) {
    return bad_input("--html would overwrite the capture; name another file");
  }
  Output page = QEEP_TRY(Output::open(options.html, 0644));
  return std::optional{std::move(page)};
}

Result<Verdict> run_assess(const AssessOptions& options, const Globals& globals) {
  const auto encoding = QEEP_TRY(encoding_from(options));
  const CaptureInput input{options.file, encoding, options.offset.value_or(0), options.samples};
  const CapturePlan plan = QEEP_TRY(plan_from(options, input.encoding.bits));
  if (options.threads == 0U) return bad_input("--threads is 1 or more");
  std::optional<Output> page = QEEP_TRY(open_page(options, globals));

  const int threads =
      small_number(std::min<std::uint64_t>(usable_cores(), options.threads.value_or(UINT64_MAX)));
  const report::CaptureReport result = QEEP_TRY(make_capture_report(input, plan, threads));
  if (page) {
    QEEP_TRY(page->write(bytes_of(report::to_html(result))));
    QEEP_TRY(page->finish());
  }
  if (options.html != "-") {
    QEEP_TRY(print(globals.json ? report::to_json(result) + '\n' : report::to_text(result)));
  }
  return result.verdict.passed ? Verdict::kDone : Verdict::kNegative;
}

void add_input_options(Command command, AssessOptions& options) {
  command.add("file", "FILE", options.file, "The capture, or - for standard input").required();
  command.add("--bits", "N", options.bits, "Bits in a sample, 1 to 8").required();
  command.add("--format", "FORMAT", options.format,
              "raw (the default), packed, hex, bits, decimal, base64 or anu-json");
  command.add("--word-bits", "N", options.word_bits, "Values have 16 to 64 bits, split into bytes");
  command.add("--byte-order", "ORDER", options.byte_order, "Of such values: little or big");
  command.add("--low-bit", "N", options.low_bit, "Keep only --bits bits of each, from bit N up");
  command.add("--offset", "N", options.offset, "Skip the first N samples");
  command.add("--samples", "N", options.samples, "Read only N samples");
  command.add("--blocks", "N", options.blocks, "The most blocks to assess (10)");
  command.add("--block-size", "N", options.block_size, "Samples in a block (1000000)");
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
  add_input_options(command, *options);
  add_test_options(command, *options);
  command.add("--html", "FILE", options->html, "Also write the report as one HTML page");
  command.add("--threads", "N", options->threads, "The most cores to use (all)");
  command.run([options](const Globals& globals) { return run_assess(*options, globals); });
}

}  // namespace qeep::cli
