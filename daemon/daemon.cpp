#include "daemon/daemon.h"

#include <openssl/crypto.h>
#include <sodium.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/cpu.h"
#include "base/log.h"
#include "base/version.h"
#include "daemon/kernel_feed.h"
#include "daemon/process.h"
#include "daemon/server/server.h"
#include "daemon/services/egd.h"
#include "daemon/services/entropy_service.h"
#include "daemon/services/keys_service.h"
#include "daemon/services/sources_service.h"
#include "daemon/services/vrf_service.h"
#include "daemon/varlink/protocol.h"
#include "feed/state_schema.h"

#if QEEP_BEACON
#include "daemon/beacon/beacon_service.h"
#endif

namespace qeep {
namespace {

Status run_self_tests() {
  QEEP_TRY(Whitener::self_test());
  QEEP_TRY(Drbg::self_test());
  return Vrf::best().self_test();
}

class Daemon {
 public:
  Daemon(ConfigOptions options, Config config, Fd signals, const Status& memory_locked)
      : options_{std::move(options)},
        config_{std::move(config)},
        signals_{std::move(signals)},
        memory_locked_{memory_locked.ok()} {
    if (!memory_locked) board_.warn(memory_locked.error().message);
    if (database_.problem()) board_.warn(database_.problem()->message);

    add_entropy_service(registry_, randomness_, board_);
    add_sources_service(registry_, loop_, feeds_, board_, [this] { return reload(); });
    add_keys_service(registry_, workers_, keyring_, randomness_);
    add_vrf_service(registry_, workers_, keyring_, randomness_, board_);
    board_.add([this](varlink::Json& status) { report(status); });
  }

  void run(Listener listener, std::optional<Listener> egd) {
    apply(config_);
    feeds_.settle(false);
    kernel_feed_.configure(config_.kernel_feed);
    server_.serve(std::move(listener), [this] { return varlink::make_protocol(registry_); });
    if (egd) {
      server_.serve(*std::move(egd), [this] { return make_egd_protocol(loop_, randomness_); });
    }
    QEEP_CHECK(loop_.watch(signals_.get(), EPOLLIN, [this](std::uint32_t) { on_signal(); }));
    if (std::uint64_t limit = 0; sd_watchdog_enabled(0, &limit) > 0) {
      pet_watchdog(std::chrono::microseconds{limit / 3});
    }
    log(Severity::kInfo, "qeepd {} is ready", version());
    sd_notify(0, "READY=1");
    loop_.run();
    sd_notify(0, "STOPPING=1");
    // Everything is on disk already, so a stuck thread is no reason to wait.
    if (!feeds_.stop()) std::_Exit(EXIT_SUCCESS);
  }

 private:
  void apply(const Config& config) {
    config_warnings_ = config.warnings;
    if (config.socket != config_.socket || config.state_dir != config_.state_dir ||
        config.egd_socket != config_.egd_socket) {
      config_warnings_.emplace_back("socket, egd_socket and state_dir change only at a restart");
    }
    if (config.beacon != config_.beacon) {
      config_warnings_.emplace_back("[beacon] changes only at a restart");
    }
    // The default group need not exist: then only administrators get full entropy.
    const std::string name = config.full_entropy_group.value_or("qeep");
    const Result<gid_t> group = find_unix_group(name);
    if (!group && config.full_entropy_group) {
      config_warnings_.push_back(group.error().at("full_entropy_group").message);
    }
    for (const std::string& warning : config_warnings_) log_line(Severity::kWarning, warning);
    randomness_.set_full_entropy_group(name, group ? std::optional{*group} : std::nullopt);
    feeds_.configure(config.sources);
    reload_problem_.clear();
  }

  Result<std::vector<std::string>> reload() {
    const Result<Config> config = load_config(options_);
    if (!config) {
      reload_problem_ = "the old configuration runs on: " + config.error().message;
      log_line(Severity::kError, reload_problem_);
      return bad_input("{}", reload_problem_);
    }
    apply(*config);
    feeds_.settle(true);
    kernel_feed_.configure(config->kernel_feed);
    log(Severity::kInfo, "the configuration is reloaded");
    return config_warnings_;
  }

  void report(varlink::Json& status) {
    for (const std::string& warning : config_warnings_) status["warnings"].push_back(warning);
    if (!reload_problem_.empty()) status["warnings"].push_back(reload_problem_);
    const auto uptime = std::chrono::floor<std::chrono::seconds>(loop_.now() - started_);
    status["daemon"] = {{"version", version()},
                        {"uptime_seconds", uptime.count()},
                        {"memory_locked", memory_locked_},
                        {"connections", server_.allowances().connections()}};
  }

  void on_signal() {
    signalfd_siginfo signal{};
    if (read(signals_.get(), &signal, sizeof signal) != sizeof signal) return;
    if (signal.ssi_signo == SIGHUP) {
      (void)reload();  // It logs the outcome.
    } else {
      loop_.stop();
    }
  }

  void pet_watchdog(Duration interval) {
    sd_notify(0, "WATCHDOG=1");
    loop_.call_at(loop_.now() + interval, [this, interval] { pet_watchdog(interval); });
  }

  ConfigOptions options_;
  Config config_;  // As at the start.
  std::vector<std::string> config_warnings_;
  std::string reload_problem_;
  Fd signals_;
  bool memory_locked_;
  EventLoop loop_;
  Instant started_ = loop_.now();
  Database database_{config_.state_dir, state_schema()};
  Randomness randomness_{loop_};
  Feeds feeds_{randomness_.pool(), database_};
  StatusBoard board_;
  KernelFeed kernel_feed_{loop_, randomness_, board_};
  Keyring keyring_{loop_, config_.state_dir + "/keys", board_};
  Workers workers_{loop_, Vrf::best(), usable_cores()};
  varlink::Registry registry_;
#if QEEP_BEACON
  BeaconService beacon_{config_, registry_, loop_, workers_, randomness_.pool(), board_};
#endif
  Server server_{loop_, raise_descriptor_limit()};
};

}  // namespace

Status run_daemon(const ConfigOptions& options) {
  forbid_dumps();
  umask(077);
  Fd signals = open_signal_fd();
  const Status memory_locked = lock_memory();
  // The system's OpenSSL configuration may name our own provider, which would wait for us.
  QEEP_CHECK(OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr) == 1 && sodium_init() >= 0);
  QEEP_TRY(run_self_tests());

  Config config = QEEP_TRY(load_config(options));
  const Fd state_lock = QEEP_TRY(lock_state_folder(config.state_dir));
  std::optional<Listener> listener = QEEP_TRY(Listener::activated());
  if (!listener) listener.emplace(QEEP_TRY(Listener::bind(config.socket)));
  std::optional<Listener> egd;
  if (!config.egd_socket.empty()) egd.emplace(QEEP_TRY(Listener::bind(config.egd_socket)));
  Daemon daemon{options, std::move(config), std::move(signals), memory_locked};
  daemon.run(*std::move(listener), std::move(egd));
  return Ok{};
}

}  // namespace qeep
