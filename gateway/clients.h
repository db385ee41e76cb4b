// Who the gateway's clients are, and what each is using now. For the loop's thread.
#pragma once

#include <map>
#include <memory>

#include "gateway/config.h"
#include "gateway/rate_limit.h"

namespace qeep::gateway {

struct ClientCounts {
  std::uint64_t requests = 0;
  std::uint64_t over_limit = 0;
  std::uint64_t mixed_bytes = 0;
  std::uint64_t full_entropy_bytes = 0;
};

struct Client {
  ClientConfig config;
  RateLimit rate;
  std::size_t connections = 0;
  std::size_t unsent_bytes = 0;
  ClientCounts counts;
};

// Adds to one of a client's amounts for as long as it lives.
class Hold {
 public:
  Hold(std::shared_ptr<Client> client, std::size_t Client::* amount, std::size_t size)
      : client_{std::move(client)}, amount_{amount}, size_{size} {
    (*client_).*amount_ += size_;
  }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() { (*client_).*amount_ -= size_; }

  const std::shared_ptr<Client>& client() const { return client_; }

 private:
  std::shared_ptr<Client> client_;
  std::size_t Client::* amount_;
  std::size_t size_;
};

class Clients {
 public:
  using ByName = std::map<std::string, std::shared_ptr<Client>>;

  // A client that keeps its name keeps its counts.
  void configure(const std::vector<ClientConfig>& configs);
  // Null for a stranger. Either may be empty; a wrong key is never excused by a certificate.
  std::shared_ptr<Client> find(std::string_view key, const std::string& subject) const;
  const ByName& all() const { return by_name_; }

 private:
  ByName by_name_;
  ByName by_subject_;
  std::map<KeyHash, std::shared_ptr<Client>> by_key_;  // So timing can only tell of a hash.
};

}  // namespace qeep::gateway
