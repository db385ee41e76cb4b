#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "feed/source_config.h"
#include "sources/web/web_source.h"

namespace qeep {

struct KernelFeedConfig {
  std::int64_t interval_seconds = 60;
  std::size_t bytes = 64;
  std::string path = "/dev/random";
};

struct BrokerSettings {
  std::vector<std::string> servers;
  bool tls = false;
  TlsFiles files;
  std::string credentials_file;
  std::string user;
  std::string password_file;  // Without a user, it holds a token.
  int replicas = 1;

  bool operator==(const BrokerSettings&) const = default;
};

// What this operator calls the members, by identity.
using MemberNames = std::map<std::array<std::uint8_t, 32>, std::string>;

struct BeaconConfig {
  std::string name = "default";
  BrokerSettings broker;
  std::string publish_dir;
  std::optional<std::string> request_group;
  MemberNames names;
  // The members who may ask for inputs. Without a list, all may.
  std::optional<std::vector<std::array<std::uint8_t, 32>>> requesters;

  bool operator==(const BeaconConfig&) const = default;
};

struct Config {
  std::string socket;
  std::string state_dir;
  std::optional<std::string> full_entropy_group;
  std::string egd_socket;
  std::string guest_socket;
  std::optional<KernelFeedConfig> kernel_feed;
  std::optional<BeaconConfig> beacon;
  std::vector<SourceConfig> sources;
  std::vector<std::string> warnings;
};

// qeepd's command line, which wins over the file.
struct ConfigOptions {
  std::optional<std::string> config;
  std::optional<std::string> socket;
  std::optional<std::string> state_dir;
  std::vector<std::string> files;
  bool checking = false;
};

// What `text` says, and no more. Relative paths start at the folder of `path`.
Result<Config> parse_config(std::string_view text, const std::string& path);
// The file, the command line and the defaults together.
Result<Config> load_config(const ConfigOptions& options);

}  // namespace qeep
