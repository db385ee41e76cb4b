#include <openssl/crypto.h>
#include <sodium.h>

#include <CLI/CLI.hpp>

#include "base/log.h"
#include "base/version.h"
#include "gateway/add_client.h"
#include "gateway/gateway.h"

namespace qeep::gateway {
namespace {

Status check_config(const std::string& path) {
  const Settings settings = QEEP_TRY(load_settings(path));
  for (const auto& warning : settings.config.warnings) log_line(Severity::kWarning, warning);
  fmt::print("The configuration is valid.\n");
  for (const ClientConfig& client : settings.config.clients) {
    fmt::print("client  {}: {} full-entropy bytes a day\n", client.name,
               client.full_entropy_per_day);
  }
  return Ok{};
}

CLI::App* declare_add_client(CLI::App& app, NewClient& client) {
  CLI::App* command = app.add_subcommand(
      "add-client", "Add a client: make its key, and print its [[source]] for qeep.toml");
  command->fallthrough();
  command
      ->add_option("NAME", client.name, "The client's name, used for its quota and in the metrics")
      ->required();
  command
      ->add_option(
          "--full-entropy-per-day", client.full_entropy_per_day,
          "The client's daily quota of full-entropy bytes, such as 10M\n(default: none, so "
          "mixed bytes only)")
      ->type_name("SIZE");
  command
      ->add_option("--requests-per-second", client.requests_per_second,
                   "The most requests that the client may make per second (default: 1000)")
      ->type_name("N");
  command
      ->add_option("--key-file", client.key_file,
                   "The file to save the client's key in (default: NAME.key)")
      ->type_name("FILE");
  command
      ->add_option(
          "--url", client.url,
          "The URL at which the client reaches the gateway\n(default: from the certificate "
          "and the port)")
      ->type_name("URL");
  return command;
}

int run(int argc, char** argv) {
  CLI::App app{
      "Serves qeepd's random bytes, status and beacon rounds to other machines, over HTTPS.",
      "qeep-gateway"};
  std::string config = kDefaultConfig;
  bool checking = false;
  NewClient client;
  app.add_option("--config", config, "The TOML configuration; by default " + config)
      ->type_name("FILE");
  CLI::Option* check = app.add_flag("--check-config", checking, "Check the configuration and exit");
  app.set_version_flag("--version", fmt::format("qeep-gateway {}", version()));
  const CLI::App* adding = declare_add_client(app, client)->excludes(check);
  app.footer(
      "Example: qeep-gateway add-client lab-2 --full-entropy-per-day 10M\n\n"
      "The manual is in /usr/share/doc/qeep; see also `man qeep-gateway`.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  // The system's OpenSSL configuration may name our provider. TLS would then fail with the daemon,
  // and could not carry the reason.
  QEEP_CHECK(OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr) == 1 && sodium_init() >= 0);
  const auto command = checking ? check_config : run_gateway;
  const Status outcome = adding->parsed() ? add_client(config, client) : command(config);
  if (outcome) return 0;
  log_line(Severity::kError, outcome.error().message);
  return outcome.error().kind == ErrorKind::kBadInput ? 2 : 3;
}

}  // namespace
}  // namespace qeep::gateway

int main(int argc, char** argv) try {
  return qeep::gateway::run(argc, argv);
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "qeep-gateway: error: %s\n", error.what());
  return 3;
}
