#include "gateway/gateway.h"

#include <sys/signalfd.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include <csignal>

#include "base/log.h"
#include "base/process.h"
#include "base/version.h"
#include "gateway/server.h"
#include "gateway/site.h"

namespace qeep::gateway {
namespace {

class Gateway {
 public:
  Gateway(std::string path, const Settings& settings, Fd signals)
      : path_{std::move(path)}, first_{settings.config}, signals_{std::move(signals)} {
    apply(settings);
  }

  Status run() {
    if (database_.problem()) return *database_.problem();
    const std::uint16_t port = QEEP_TRY(server_.listen(
        first_.listen, [this](const Request& request, const std::shared_ptr<Caller>& caller) {
          site_.handle(request, caller, Clock::now());
        }));
    server_.when_readable(signals_.get(), [this] { on_signal(); });
    if (std::uint64_t limit = 0; sd_watchdog_enabled(0, &limit) > 0) {
      server_.call_every(std::chrono::microseconds{limit / 3}, [] { sd_notify(0, "WATCHDOG=1"); });
    }
    log(Severity::kInfo, "qeep-gateway {} is ready on port {}", version(), port);
    sd_notify(0, "READY=1");
    server_.run();
    sd_notify(0, "STOPPING=1");
    if (const Status saved = quotas_.hand_back(); !saved) {
      log_line(Severity::kWarning, saved.error().message);
    }
    std::_Exit(EXIT_SUCCESS);  // A worker may be waiting for a daemon that does not answer.
  }

 private:
  void on_signal() {
    signalfd_siginfo signal{};
    if (read(signals_.get(), &signal, sizeof signal) != sizeof signal) return;
    if (signal.ssi_signo != SIGHUP) {
      server_.stop();
      return;
    }
    reloader_.add([this]() -> Task {
      return [this, settings = load_settings(path_)] { finish_reload(settings); };
    });
  }

  void finish_reload(const Result<Settings>& settings) {
    if (!settings) {
      log(Severity::kError, "the reload failed, so the old configuration runs on: {}",
          settings.error().message);
      return;
    }
    const Config& config = settings->config;
    if (config.listen != first_.listen || config.socket != first_.socket ||
        config.state_dir != first_.state_dir || config.tls.has_value() != first_.tls.has_value()) {
      log(Severity::kWarning,
          "listen, socket, state_dir and whether TLS is used change only at a restart");
    }
    apply(*settings);
    log(Severity::kInfo, "the configuration is reloaded");
  }

  void apply(const Settings& settings) {
    for (const auto& warning : settings.config.warnings) log_line(Severity::kWarning, warning);
    if (first_.tls && settings.tls) server_.use(*settings.tls);
    site_.configure(settings.config);
  }

  std::string path_;
  Config first_;
  Fd signals_;
  Database database_{first_.state_dir, Quotas::schema()};
  Quotas quotas_{database_};
  Server server_{raise_descriptor_limit()};
  PostToLoop post_ = [this](Task task) { server_.post(std::move(task)); };
  Site site_{first_, quotas_, post_};
  Worker reloader_{post_};
};

}  // namespace

Result<Settings> load_settings(const std::string& path) {
  Settings settings;
  settings.config = QEEP_TRY(load_config(path));
  if (settings.config.tls) settings.tls = QEEP_TRY(Tls::load(*settings.config.tls));
  return settings;
}

Status run_gateway(const std::string& config_path) {
  forbid_dumps();
  umask(077);
  Fd signals = open_signal_fd();
  const Settings settings = QEEP_TRY(load_settings(config_path));
  if (const Status locked = lock_memory(); !locked) {
    log_line(Severity::kWarning, locked.error().message);
  }
  if (geteuid() == 0) {
    log(Severity::kWarning,
        "the gateway is running as root, so a flaw in it could expose qeepd's keys; run it as a "
        "user of its own, as qeep-gateway.service does");
  }
  const Fd state_lock =
      QEEP_TRY(lock_state_folder(settings.config.state_dir, "qeep-gateway", "quota.db"));
  return Gateway{config_path, settings, std::move(signals)}.run();
}

}  // namespace qeep::gateway
