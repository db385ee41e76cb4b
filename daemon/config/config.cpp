#include "daemon/config/config.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/cpu.h"
#include "base/files.h"
#include "base/text.h"
#include "base/unix_address.h"
#include "daemon/config/beacon_config.h"
#include "daemon/config/source_config.h"
#include "protocol/socket_paths.h"

namespace qeep {
namespace {

constexpr std::size_t kMostSources = 64;

constexpr const char* kSystemConfig = "/etc/qeep/qeep.toml";
constexpr const char* kSystemState = "/var/lib/qeep";

bool has_source(const Config& config, const std::string& name) {
  return std::ranges::count(config.sources, name, &SourceConfig::name) > 0;
}

Status read_sources(const TableReader& top, Config& config) {
  for (const TableReader& table : QEEP_TRY(top.tables("source", kMostSources))) {
    SourceConfig source = QEEP_TRY(read_source_config(table));
    if (has_source(config, source.name)) {
      return bad_input("{}: two sources are called '{}'; give each its own name",
                       table.place("name"), source.name);
    }
    config.sources.push_back(std::move(source));
  }
  return Ok{};
}

Result<std::optional<KernelFeedConfig>> read_kernel_feed(const TableReader& table) {
  QEEP_TRY(table.allow_only({{"enabled", "interval", "bytes", "path"}}));
  KernelFeedConfig feed;
  feed.interval_seconds =
      QEEP_TRY(table.integer("interval", 1, 86'400)).value_or(feed.interval_seconds);
  feed.bytes = QEEP_TRY(table.integer("bytes", 32, 4096)).value_or(feed.bytes);
  feed.path = QEEP_TRY(table.path("path")).value_or(feed.path);
  if (!QEEP_TRY(table.flag("enabled")).value_or(true)) return std::nullopt;
  return feed;
}

Result<Config> read_top(const TableReader& top) {
  QEEP_TRY(top.allow_only(kTopKeys));
  Config config;
  config.socket = QEEP_TRY(top.path("socket")).value_or("");
  config.state_dir = QEEP_TRY(top.path("state_dir")).value_or("");
  config.full_entropy_group = QEEP_TRY(top.text("full_entropy_group"));
  config.egd_socket = QEEP_TRY(top.path("egd_socket")).value_or("");
  config.guest_socket = QEEP_TRY(top.path("guest_socket")).value_or("");
  if (const auto table = QEEP_TRY(top.table("kernel_feed"))) {
    config.kernel_feed = QEEP_TRY(read_kernel_feed(*table));
  }
  if (const auto table = QEEP_TRY(top.table("beacon"))) {
    config.beacon = QEEP_TRY(read_beacon_config(*table));
  }
  QEEP_TRY(read_sources(top, config));
  return config;
}

// Each is named after its file.
void add_file_sources(const std::vector<std::string>& files, Config& config) {
  for (const std::string& file : files) {
    std::filesystem::path path = std::filesystem::absolute(file.empty() ? "." : file);
    if (!path.has_filename()) path = path.parent_path();
    const std::string stem = printable(path.filename().string());
    std::string name = stem;
    for (int number = 2; has_source(config, name); ++number) {
      name = fmt::format("{}-{}", stem, number);
    }
    config.sources.push_back({.name = name, .settings = file_settings(path)});
  }
}

// The node exists even when no driver stands behind it.
bool hardware_generator_works(const char* path) {
  const Fd device{open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  std::uint8_t byte = 0;
  return device && (read(device.get(), &byte, 1) == 1 || errno == EAGAIN);
}

void add_default_sources(Config& config) {
  constexpr const char* kDevice = "/dev/hwrng";
  if (cpu_features().rdseed) {
    config.sources.push_back({.name = "cpu", .kind = "cpu", .settings = cpu_settings()});
  }
  if (hardware_generator_works(kDevice)) {
    config.sources.push_back(
        {.name = "hwrng", .kind = "device", .settings = device_settings(kDevice)});
  }
}

std::string from_environment(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

// systemd names the service's state folder, which tells the service from a user's own daemon.
bool is_system_daemon() {
  return geteuid() == 0 || from_environment("STATE_DIRECTORY") == kSystemState;
}

// A private daemon has its own ledger, so it must not pick up the system's captures.
bool takes_system_config(const ConfigOptions& options) {
  return !options.config && !options.state_dir && options.files.empty() &&
         (options.checking || is_system_daemon());
}

std::optional<std::string> config_file(const ConfigOptions& options) {
  if (!takes_system_config(options)) return options.config;
  if (access(kSystemConfig, F_OK) != 0 && errno == ENOENT) return std::nullopt;
  return kSystemConfig;
}

Status add_default_places(Config& config, bool system) {
  if (config.socket.empty()) config.socket = system ? kSystemSocket : user_socket().value_or("");
  if (config.socket.empty()) return bad_input("XDG_RUNTIME_DIR is not set; give --socket");
  QEEP_TRY(UnixAddress::of(config.socket).at(config.socket));
  if (!config.state_dir.empty()) return Ok{};

  if (system) {
    config.state_dir = kSystemState;
  } else if (const auto state = from_environment("XDG_STATE_HOME"); !state.empty()) {
    config.state_dir = state + "/qeep";
  } else if (const auto home = from_environment("HOME"); !home.empty()) {
    config.state_dir = home + "/.local/state/qeep";
  } else {
    return bad_input("neither XDG_STATE_HOME nor HOME is set; give --state-dir");
  }
  return Ok{};
}

void warn_of_open_keys(Config& config) {
  std::vector<std::string> files(config.sources.size());
  std::ranges::transform(config.sources, files.begin(),
                         [](const SourceConfig& source) { return source.settings.secret_file(); });
  if (config.beacon) {
    const BrokerSettings& broker = config.beacon->broker;
    files.insert(files.end(),
                 {broker.credentials_file, broker.password_file, broker.files.client_key});
  }
  for (const std::string& file : files) {
    struct stat info{};
    if (stat(file.c_str(), &info) != 0 || (info.st_mode & S_IROTH) == 0) continue;
    config.warnings.push_back(
        fmt::format("{}: every user can read this key (mode {:04o}); run `chmod 600` on the file",
                    file, info.st_mode & ALLPERMS));
  }
}

}  // namespace

Result<Config> parse_config(std::string_view text, const std::string& path) {
  return read_top(QEEP_TRY(TableReader::parse(text, path)));
}

Result<Config> load_config(const ConfigOptions& options) {
  Config config;
  if (const std::optional<std::string> path = config_file(options)) {
    const SecretBytes text = QEEP_TRY(read_file(*path, kMiB));
    config = QEEP_TRY(parse_config(text_of(text), *path));
  }
  config.socket = options.socket.value_or(config.socket);
  config.state_dir = options.state_dir.value_or(config.state_dir);
  add_file_sources(options.files, config);
  if (config.sources.empty()) add_default_sources(config);
  QEEP_TRY(add_default_places(config, is_system_daemon() || takes_system_config(options)));
  warn_of_open_keys(config);
  return config;
}

}  // namespace qeep
