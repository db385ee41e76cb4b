#include "daemon/keyring.h"

#include <nlohmann/json.hpp>

#include "base/log.h"

namespace qeep {

using varlink::Answer;

Answer key_unavailable(const Error& error) {
  return Answer::refusal("io.qeep.Keys.KeyUnavailable", error.message);
}

Answer no_such_key(const Error& error) {
  return Answer::refusal("io.qeep.Keys.NoSuchKey", error.message);
}

Keyring::Keyring(EventLoop& loop, const std::string& folder, StatusBoard& board)
    : loop_{loop},
      store_{KeyStore::open(folder)},
      thread_{[this](const std::stop_token& stop) { work(stop); }} {
  board.add([this](varlink::Json& status) { report(status); });
  if (!store_) {
    board.warn("no key can be used: " + store_.error().message);
    return;
  }
  for (const auto& [name, key] : (*store_)->list()) {
    if (key) {
      resolve_group((*key)->record.group, board);
    } else {
      log(Severity::kError, "key {} is stopped: {}", name, key.error().message);
      stopped_.push_back(name);
    }
  }
}

void Keyring::resolve_group(const std::string& name, StatusBoard& board) {
  if (name.empty() || !groups_.emplace(name, std::nullopt).second) return;
  if (const Result<gid_t> id = find_unix_group(name)) {
    groups_[name] = *id;
  } else {
    board.warn("only administrators can use some keys: " + id.error().message);
  }
}

void Keyring::report(varlink::Json& status) const {
  status["vrf"]["keys"] = store_ ? (*store_)->size() : 0;
  for (const std::string& name : stopped_) {
    const KeyStore::Entry key = (*store_)->find(name);
    if (key || key.error().kind != ErrorKind::kUnavailable) continue;  // It was deleted since.
    status["warnings"].push_back(fmt::format("key {} is stopped: {}", name, key.error().message));
  }
}

KeyStore* Keyring::store(varlink::Call& call) {
  if (store_) return store_->get();
  call.answer(key_unavailable(store_.error()));
  return nullptr;
}

std::shared_ptr<const StoredKey> Keyring::find(varlink::Call& call, const std::string& name) {
  const KeyStore* keys = store(call);
  if (keys == nullptr) return nullptr;
  KeyStore::Entry key = keys->find(name);
  if (key) return *std::move(key);
  const Error& error = key.error();
  call.answer(error.kind == ErrorKind::kBadInput ? no_such_key(error) : key_unavailable(error));
  return nullptr;
}

std::shared_ptr<const StoredKey> Keyring::find_for_use(varlink::Call& call,
                                                       const std::string& name) {
  auto key = find(call, name);
  if (!key) return nullptr;
  const std::string& group = key->record.group;
  const auto known = groups_.find(group);
  if (call.peer().may_act_as(known == groups_.end() ? std::nullopt : known->second)) return key;
  call.answer(Answer::permission_denied(
      group.empty()
          ? fmt::format("the key {} has no group, so only root and qeepd's user may use it", name)
          : fmt::format("the key {} is for the group '{}'; join it to use the key", name, group)));
  return nullptr;
}

void Keyring::in_background(std::function<EventLoop::Task()> slow) {
  const std::scoped_lock lock{mutex_};
  chores_.push_back(std::move(slow));
  wake_.notify_one();
}

void Keyring::work(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "keys");
  std::unique_lock lock{mutex_};
  while (wake_.wait(lock, stop, [this] { return !chores_.empty(); }) && !stop.stop_requested()) {
    const auto chore = std::move(chores_.front());
    chores_.pop_front();
    lock.unlock();
    loop_.post(chore());
    lock.lock();
  }
}

}  // namespace qeep
