#include "gateway/site.h"

#include "gateway/pages/beacon_pages.h"
#include "gateway/pages/status_pages.h"

namespace qeep::gateway {
namespace {

constexpr std::string_view kSoon = "Retry-After: 1\r\n";

Reply unauthorised() {
  return refusal(401,
                 "this needs a client's key, and none that the gateway knows was given. Send it as "
                 "'Authorization: Bearer KEY' or 'X-API-KEY: KEY', or use a client's certificate",
                 "WWW-Authenticate: Bearer realm=\"qeep\"\r\n"
                 "WWW-Authenticate: Basic realm=\"qeep\"\r\n");
}

}  // namespace

struct Site::Route {
  std::string_view method;
  std::string_view path;
  std::string_view opened_as;  // Its name in `open`, if it can be opened.
  void (*serve)(Site&, const Visit&);
};

std::span<const Site::Route> Site::routes() {
  constexpr auto kPollen = [](Site& site, const Visit& visit) {
    site.serve_bytes(visit, read_pollen_request(visit.request.body), 400);
  };
  static constexpr auto kRoutes = std::to_array<Route>({
      {"POST", "/v1/entropy", "",
       [](Site& site, const Visit& visit) {
         site.serve_bytes(visit, read_entropy_request(visit.request.body), 422);
       }},
      {"GET", "/v1/capabilities", "",
       [](Site& site, const Visit& visit) { site.look_up(visit, capabilities_page); }},
      {"GET", "/v1/healthtest", "",
       [](Site& site, const Visit& visit) { site.look_up(visit, health_test_page); }},
      {"GET", "/healthz", "healthz",
       [](Site& site, const Visit& visit) { site.look_up(visit, healthz_page); }},
      {"GET", "/metrics", "metrics",
       [](Site& site, const Visit& visit) { site.serve_metrics(visit); }},
      {"GET", "/", "status",
       [](Site& site, const Visit& visit) { site.look_up(visit, status_page); }},
      {"POST", "/", "pollen", kPollen},
      {"POST", "/pollen", "pollen", kPollen},
  });
  return kRoutes;
}

Site::Site(const Config& config, Quotas& quotas, const PostToLoop& post)
    : socket_{client::find_socket(config.socket)},
      quotas_{quotas},
      mixed_{socket_, post},
      full_entropy_{socket_, quotas, post},
      for_clients_{post},
      for_strangers_{post} {
  configure(config);
}

void Site::configure(const Config& config) {
  clients_.configure(config.clients);
  open_ = config.open;
  public_rate_ = config.public_requests_per_second;
}

void Site::handle(const Request& request, const std::shared_ptr<Caller>& caller, Instant now) {
  const Visit visit{request, caller, clients_.find(request.key, caller->subject())};
  if (std::optional<Reply> refused = admit(visit, now)) {
    if (visit.client) ++visit.client->counts.over_limit;
    caller->reply(*std::move(refused));
    return;
  }
  const std::string_view method =
      request.method == "HEAD" ? "GET" : std::string_view{request.method};
  const auto route = std::ranges::find_if(routes(), [&](const Route& each) {
    return each.path == request.path && each.method == method;
  });
  if (route == routes().end()) {
    serve_public(visit);
  } else if (visit.client || open_.contains(route->opened_as)) {
    route->serve(*this, visit);
  } else {
    caller->reply(unauthorised());
  }
}

std::optional<Reply> Site::admit(const Visit& visit, Instant now) {
  if (!visit.client) {
    if (allows_stranger(visit.caller->origin(), now)) return std::nullopt;
    return refusal(429, "too many requests without a key from this address; slow down", kSoon);
  }
  Client& client = *visit.client;
  ++client.counts.requests;
  if (const auto& owner = visit.caller->owner; !owner || owner->client() != visit.client) {
    if (client.connections >= client.config.connections) {
      Reply reply = refusal(429,
                            fmt::format("{} has {} connections open already; close some",
                                        client.config.name, client.connections),
                            kSoon);
      reply.closes = true;
      return reply;
    }
    visit.caller->assign_to(visit.client);
  }
  const std::optional<double> rate = client.config.requests_per_second;
  if (!rate || client.rate.allows(*rate, now)) return std::nullopt;
  return refusal(
      429,
      fmt::format(
          "{} is over its limit of requests_per_second = {}; slow down, or ask for more at once",
          client.config.name, *rate),
      kSoon);
}

bool Site::allows_stranger(const std::string& origin, Instant now) {
  if (now >= next_pruning_) {
    std::erase_if(strangers_, [now](const auto& each) { return each.second.is_rested(now); });
    next_pruning_ = now + std::chrono::seconds{1};
  }
  return strangers_[origin].allows(public_rate_, now);
}

void Site::serve_public(const Visit& visit) {
  const auto& [request, caller, client] = visit;
  const auto route = std::ranges::find(routes(), request.path, &Route::path);
  const std::optional<Reply> file = beacon_verifier_file(request.path);
  if (route != routes().end() && route->method == "POST") {
    caller->reply(refusal(405, "use POST for this path", "Allow: POST\r\n"));
  } else if (route == routes().end() && !file && !is_beacon_path(request.path)) {
    caller->reply(refusal(404, "there is no such page; for random bytes, POST to /v1/entropy"));
  } else if (request.method != "GET" && request.method != "HEAD") {
    caller->reply(refusal(405, "use GET for this path", "Allow: GET, HEAD\r\n"));
  } else if (file) {
    caller->reply(*file);
  } else {
    for_strangers_.serve(caller, request.path,
                         [this, path = request.path] { return beacon_page(socket_, path); });
  }
}

void Site::serve_bytes(const Visit& visit, Result<Wanted> wanted, int status_if_bad) {
  const auto& [request, caller, client] = visit;
  if (!wanted) {
    caller->reply(refusal(status_if_bad, wanted.error().message));
    return;
  }
  if (client && wanted->size > 4 * kKiB) {
    if (client->unsent_bytes + wanted->size > kMostUnsent) {
      ++client->counts.over_limit;
      caller->reply(refusal(
          429, client->config.name + " has 16 MiB of unread replies; read those replies first",
          kSoon));
      return;
    }
    caller->unsent.emplace(client, &Client::unsent_bytes, wanted->size);
  }
  Order order{caller, client, wanted->size, std::move(wanted->make_reply)};
  if (wanted->grade == Grade::kMixed) {
    mixed_.serve(std::move(order));
  } else {
    full_entropy_.serve(std::move(order));
  }
}

void Site::serve_metrics(const Visit& visit) {
  std::vector<Client> clients;
  clients.reserve(clients_.all().size());
  for (const auto& [name, client] : clients_.all()) clients.push_back(*client);
  (visit.client ? for_clients_ : for_strangers_)
      .serve(visit.caller, visit.request.path, [this, clients = std::move(clients)] {
        return metrics_page(socket_, clients, quotas_);
      });
}

void Site::look_up(const Visit& visit, Reply (*page)(const client::SocketPath&)) {
  // A proxy's health check has no key, and must not wait behind the public.
  const bool goes_first = visit.client || page == healthz_page;
  (goes_first ? for_clients_ : for_strangers_)
      .serve(visit.caller, visit.request.path, [this, page] { return page(socket_); });
}

}  // namespace qeep::gateway
