// The keys of one daemon: a folder with a file NAME.key for each, and all of them in memory.
//
// One seed must never serve two types, since Ed25519 signing can repeat a VRF's nonce and so give
// the key away. seeds/ therefore holds a mark for every seed ever stored, named by a hash of the
// seed and holding its type. The mark is durable before the key is written, and outlives it.
//
// Any thread may call anything. add() and remove() wait for the disk; the rest never do.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "keys/key_record.h"

namespace qeep {

inline constexpr std::size_t kMaxKeys = 10'000;

struct StoredKey {
  KeyRecord record;
  Bytes public_key;           // Empty while OpenSSL lacks the type.
  std::optional<VrfKey> vrf;  // For a VRF type.
};

// 1 to 64 letters, digits, dots, dashes and underscores, of which the first is a letter or digit.
Status check_key_name(std::string_view name);

class KeyStore {
 public:
  // A key stays usable by whoever holds it, even once removed. An error says why it is stopped.
  using Entry = Result<std::shared_ptr<const StoredKey>>;

  // Creates the folder if it is missing. A file that cannot be used stops only its own key.
  static Result<std::unique_ptr<KeyStore>> open(const std::string& folder,
                                                std::size_t limit = kMaxKeys);

  // Whether add() would take this name now, so that no entropy is spent in vain.
  Status check_room_for(const std::string& name) const;
  Entry add(const std::string& name, KeyRecord record);
  Status remove(const std::string& name);

  std::size_t size() const;
  std::size_t public_key_bytes() const;  // Of all keys together.
  bool contains(const std::string& name) const;
  Entry find(const std::string& name) const;
  std::map<std::string, Entry> list() const;

 private:
  KeyStore(std::string folder, std::size_t limit) : folder_{std::move(folder)}, limit_{limit} {}

  std::string path_of(const std::string& name) const;
  Entry load(const std::string& name) const;
  Entry admit(KeyRecord record) const;
  Status claim_seed(const KeyRecord& record) const;

  std::string folder_;
  std::size_t limit_;
  std::mutex writing_;          // Held across a change on disk.
  mutable std::mutex looking_;  // Guards keys_, and is never held for long.
  std::map<std::string, Entry> keys_;
};

}  // namespace qeep
