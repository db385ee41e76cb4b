// The gateway's pages, and who may have which. Requests flow in from server.h, and replies flow
// back through their Caller. All of it runs on the loop's thread, which never waits: whatever needs
// the daemon or the disk goes to a worker, and each kind of work has its own.
//
// It is an ordinary client of the socket, and calls no method that involves a key.
#pragma once

#include "gateway/full_entropy.h"
#include "gateway/lookups.h"
#include "gateway/pages/random_pages.h"

namespace qeep::gateway {

class Site {
 public:
  // A client's replies that wait to be made or read may hold this many random bytes.
  static constexpr std::size_t kMostUnsent = 16 * kMiB;

  Site(const Config& config, Quotas& quotas, const PostToLoop& post);

  void configure(const Config& config);
  void handle(const Request& request, const std::shared_ptr<Caller>& caller, Instant now);

 private:
  struct Visit {
    const Request& request;
    std::shared_ptr<Caller> caller;
    std::shared_ptr<Client> client;  // Null for a stranger.
  };
  struct Route;
  static std::span<const Route> routes();

  std::optional<Reply> admit(const Visit& visit, Instant now);
  bool allows_stranger(const std::string& origin, Instant now);
  void serve_public(const Visit& visit);
  void serve_bytes(const Visit& visit, Result<Wanted> wanted, int status_if_bad);
  void serve_metrics(const Visit& visit);
  void look_up(const Visit& visit, Reply (*page)(const client::SocketPath&));

  client::SocketPath socket_;
  Quotas& quotas_;
  Clients clients_;
  std::set<std::string, std::less<>> open_;
  double public_rate_ = 0;
  std::map<std::string, RateLimit> strangers_;
  Instant next_pruning_;

  MixedBytes mixed_;
  FullEntropy full_entropy_;
  Lookups for_clients_;
  Lookups for_strangers_;
};

}  // namespace qeep::gateway
