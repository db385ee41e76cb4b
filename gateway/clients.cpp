#include "gateway/clients.h"

#include <utility>

namespace qeep::gateway {

void Clients::configure(const std::vector<ClientConfig>& configs) {
  const ByName before = std::exchange(by_name_, {});
  by_subject_.clear();
  by_key_.clear();
  for (const ClientConfig& config : configs) {
    const auto known = before.find(config.name);
    const auto client = known == before.end() ? std::make_shared<Client>() : known->second;
    client->config = config;
    by_name_[config.name] = client;
    (config.key ? by_key_[*config.key] : by_subject_[config.subject]) = client;
  }
}

std::shared_ptr<Client> Clients::find(std::string_view key, const std::string& subject) const {
  if (key.empty()) {
    const auto found = by_subject_.find(subject);
    return found == by_subject_.end() ? nullptr : found->second;
  }
  const auto found = by_key_.find(hash_of_key(key));
  if (found == by_key_.end()) return nullptr;
  const std::string& needed = found->second->config.subject;
  return needed.empty() || needed == subject ? found->second : nullptr;
}

}  // namespace qeep::gateway
