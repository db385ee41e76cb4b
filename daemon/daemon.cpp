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
#include "base/version.h"
#include "daemon/log.h"
#include "daemon/process.h"
#include "daemon/server/server.h"
#include "daemon/services/entropy_service.h"
#include "daemon/services/keys_service.h"
#include "daemon/services/sources_service.h"
#include "daemon/services/vrf_service.h"
#include "daemon/varlink/protocol.h"

namespace qeep {
namespace {

Status run_self_tests() {
  QEEP_TRY(Whitener::self_test());
  QEEP_TRY(Drbg::self_test());
  return Vrf::best().self_test();
}

class Daemon {
 public:
  Daemon(Config config, Fd signals, const Status& memory_locked)
      : config_{std::move(config)},
        signals_{std::move(signals)},
        memory_locked_{memory_locked.ok()} {
    if (!memory_locked) board_.warn(memory_locked.error().message);
    if (database_.problem()) board_.warn(database_.problem()->message);
    for (const std::string& warning : config_.warnings) board_.warn(warning);
    find_full_entropy_group();

    add_entropy_service(registry_, randomness_, board_);
    add_sources_service(registry_, loop_, feeds_, board_);
    add_keys_service(registry_, keyring_, randomness_);
    add_vrf_service(registry_, workers_, keyring_, randomness_, board_);
    board_.add([this](varlink::Json& status) { report(status); });
  }

  void run(Listener listener) {
    feeds_.start(config_.sources);
    server_.serve(std::move(listener), [this] { return varlink::make_protocol(registry_); });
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
  // The default group need not exist: then only administrators get full entropy.
  void find_full_entropy_group() {
    const std::string name = config_.full_entropy_group.value_or("qeep");
    const Result<gid_t> group = find_group(name);
    if (!group && config_.full_entropy_group) {
      board_.warn(group.error().at("full_entropy_group").message);
    }
    randomness_.set_full_entropy_group(name, group ? std::optional{*group} : std::nullopt);
  }

  void report(varlink::Json& status) {
    const auto uptime = std::chrono::floor<std::chrono::seconds>(loop_.now() - started_);
    status["daemon"] = {{"version", version()},
                        {"uptime_seconds", uptime.count()},
                        {"memory_locked", memory_locked_},
                        {"connections", server_.shares().connections()}};
  }

  void on_signal() {
    signalfd_siginfo signal{};
    if (read(signals_.get(), &signal, sizeof signal) == sizeof signal) loop_.stop();
  }

  void pet_watchdog(Duration interval) {
    sd_notify(0, "WATCHDOG=1");
    loop_.call_at(loop_.now() + interval, [this, interval] { pet_watchdog(interval); });
  }

  Config config_;
  Fd signals_;
  bool memory_locked_;
  EventLoop loop_;
  Instant started_ = loop_.now();
  Database database_{config_.state_dir};
  Randomness randomness_{loop_};
  Feeds feeds_{randomness_.pool(), database_};
  StatusBoard board_;
  Keyring keyring_{loop_, config_.state_dir + "/keys", board_};
  VrfWorkers workers_{loop_, Vrf::best(), usable_cores()};
  varlink::Registry registry_;
  Server server_{loop_, raise_descriptor_limit()};
};

}  // namespace

Status run_daemon(const ConfigOptions& options) {
  forbid_dumps();
  umask(077);
  Fd signals = capture_signals();
  const Status memory_locked = lock_memory();
  // The system's OpenSSL configuration may name our own provider, which would wait for us.
  QEEP_CHECK(OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr) == 1 && sodium_init() >= 0);
  QEEP_TRY(run_self_tests());

  Config config = QEEP_TRY(load_config(options));
  const Fd state_lock = QEEP_TRY(lock_state_folder(config.state_dir));
  std::optional<Listener> listener = QEEP_TRY(Listener::activated());
  if (!listener) listener.emplace(QEEP_TRY(Listener::bind(config.socket)));
  Daemon{std::move(config), std::move(signals), memory_locked}.run(*std::move(listener));
  return Ok{};
}

}  // namespace qeep
