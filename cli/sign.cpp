// qeep sign and qeep verify.
#include <nlohmann/json.hpp>

#include "base/cpu.h"
#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/input_options.h"
#include "cli/key_options.h"
#include "cli/output.h"
#include "keys/key_use.h"

namespace qeep::cli {
namespace {

// Both algorithms want the whole input in memory.
constexpr std::size_t kLargestLocalInput = 256 * kMiB;

struct SignOptions {
  HeldKeyOptions key{KeyUse::kSign};
  InputOptions input;
  std::optional<std::string> output;
};

struct SignatureCheckOptions {
  PeerKeyOptions key{KeyUse::kSign};
  InputOptions input;
  ValueOptions signature{"signature"};
};

// Gives the reply of io.qeep.Keys.Sign.
using Signer = std::function<Result<Json>(ByteView input)>;

Result<Verdict> sign_batch(const SignOptions& options, const Signer& signer) {
  BatchTask task;
  task.threads = options.key.file ? usable_cores() : 1;
  task.answer = [&](std::size_t,
                    std::span<const BatchLine> lines) -> Result<std::vector<std::string>> {
    std::vector<std::string> answers;
    for (const BatchLine& line : lines) answers.push_back(QEEP_TRY(signer(line.input)).dump());
    return answers;
  };
  QEEP_TRY(run_batch(*options.input.batch, task));
  return Verdict::kDone;
}

Result<Verdict> sign_with(const Globals& globals, const SignOptions& options,
                          const Signer& signer) {
  if (options.input.batch) return sign_batch(options, signer);
  const std::size_t limit = options.key.file ? kLargestLocalInput : kMaxSignedInput;
  const Bytes input = QEEP_TRY(options.input.load(limit));
  Json reply = QEEP_TRY(signer(input));
  QEEP_TRY(put_out(globals, reply, "signature", options.output, 0644));
  return Verdict::kDone;
}

Result<Verdict> run_sign(const Globals& globals, const SignOptions& options) {
  QEEP_TRY(options.key.check());
  QEEP_TRY(options.input.check(options.key.file));
  if (options.key.name) {
    client::Socket socket = QEEP_TRY(options.key.connect(globals));
    return sign_with(globals, options, [&](ByteView input) {
      return client::call(socket, "io.qeep.Keys.Sign",
                          {{"key", *options.key.name}, {"input", to_hex(input)}});
    });
  }
  const SeedOfType key = QEEP_TRY(options.key.read());
  const KeyType& type = *key.type;
  const std::string public_key = to_hex(QEEP_TRY(type.public_key(key.seed)));
  return sign_with(globals, options, [&](ByteView input) -> Result<Json> {
    const Bytes signature = QEEP_TRY(sign_input(type, key.seed, input));
    return Json{{"type", type.name}, {"public_key", public_key}, {"signature", to_hex(signature)}};
  });
}

Status check_signature_sizes(const TypedPublicKey& key, ByteView signature) {
  QEEP_TRY(check_size(*key.type, "public key", key.bytes, key.type->public_size));
  return check_size(*key.type, "signature", signature, key.type->output_size);
}

Result<Verdict> run_signature_check(const Globals& globals, const SignatureCheckOptions& options) {
  QEEP_TRY(
      check_one_standard_input({options.key.file, options.input.file, options.signature.file}));
  QEEP_TRY(options.input.check(options.key.file));
  const TypedPublicKey key = QEEP_TRY(options.key.read());
  const Bytes signature = QEEP_TRY(options.signature.load());
  const Bytes input = QEEP_TRY(options.input.load(kLargestLocalInput));
  const bool valid = QEEP_TRY(verify_signature(*key.type, key.bytes, input, signature));
  if (globals.json) {
    QEEP_TRY(print_json({{"valid", valid}}));
  } else if (const Status sizes = check_signature_sizes(key, signature); !sizes) {
    QEEP_TRY(print(fmt::format("invalid: {}\n", sizes.error().message)));
  } else {
    QEEP_TRY(print(valid
                       ? "valid\n"
                       : fmt::format("invalid: it is no {} signature by this key for this input\n",
                                     key.type->name)));
  }
  return valid ? Verdict::kDone : Verdict::kNegative;
}

}  // namespace

void add_sign(Command root) {
  const auto signing = std::make_shared<SignOptions>();
  const Command sign = root.subcommand("sign", "Sign an input with Ed25519 or ML-DSA");
  signing->key.declare_with_type(sign);
  signing->input.declare_with_batch(sign, "input")
      .excludes(sign.add("-o,--output", "FILE", signing->output,
                         "Write the signature to this file, as raw bytes"));
  sign.run([signing](const Globals& globals) { return run_sign(globals, *signing); });

  const auto checking = std::make_shared<SignatureCheckOptions>();
  const Command verify =
      root.subcommand("verify", "Check a signature, with no daemon; exit 1 if invalid");
  checking->key.declare_with_type(verify);
  checking->signature.declare(verify);
  checking->input.declare(verify);
  verify.run(
      [checking](const Globals& globals) { return run_signature_check(globals, *checking); });
}

}  // namespace qeep::cli
