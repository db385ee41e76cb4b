#pragma once

#include "gateway/config.h"

namespace qeep::gateway {

struct NewClient {
  std::string name;
  std::string full_entropy_per_day = "0";  // A size, such as 1M.
  std::uint32_t requests_per_second = 1000;
  std::string key_file;  // NAME.key by default.
  std::string url;       // By default from the certificate and the port.
};

// Makes a key, adds the client to the configuration, and prints that machine's [[source]].
Status add_client(const std::string& config_path, const NewClient& client);

}  // namespace qeep::gateway
