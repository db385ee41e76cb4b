#include "keys/key_store.h"

#include <sys/stat.h>

#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "vrfd/hash.h"

namespace qeep {
namespace {

constexpr std::size_t kLongestName = 64;
constexpr std::size_t kLargestRecord = 64 * kKiB;

// What goes wrong in the state folder is not the caller's fault.
template <typename T>
Result<T> in_state(Result<T> result) {
  if (!result) return Error{ErrorKind::kUnavailable, result.error().message};
  return result;
}

Error missing_key(std::string_view name) {
  return bad_input("there is no key \"{}\"; qeep key list shows the keys",
                   printable(name.substr(0, kLongestName)));
}

}  // namespace

Status check_key_name(std::string_view name) {
  const auto plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
  };
  const auto allowed = [&](char c) { return plain(c) || c == '.' || c == '-' || c == '_'; };
  if (!name.empty() && name.size() <= kLongestName && plain(name[0]) &&
      std::ranges::all_of(name, allowed)) {
    return Ok{};
  }
  return bad_input(
      "\"{}\" cannot name a key; use 1 to {} letters, digits, dots, dashes and underscores, "
      "starting with a letter or a digit",
      printable(name.substr(0, 2 * kLongestName)), kLongestName);
}

Result<std::unique_ptr<KeyStore>> KeyStore::open(const std::string& folder, std::size_t limit) {
  QEEP_TRY(prepare_private_folder(folder));
  QEEP_TRY(prepare_private_folder(folder + "/seeds"));
  std::unique_ptr<KeyStore> store{new KeyStore{folder, limit}};
  std::error_code error;
  for (std::filesystem::directory_iterator file{folder, error}; !error && file != end(file);
       file.increment(error)) {
    const std::string name = file->path().stem();
    if (file->path().extension() == ".key" && check_key_name(name)) {
      store->keys_.emplace(name, in_state(store->load(name)));
    }
  }
  if (error) {
    return unavailable("{}: cannot list it: {}; check its owner and mode", printable(folder),
                       error.message());
  }
  return store;
}

std::string KeyStore::path_of(const std::string& name) const {
  return fmt::format("{}/{}.key", folder_, name);
}

KeyStore::Entry KeyStore::load(const std::string& name) const {
  const std::string path = path_of(name);
  struct stat info{};
  if (stat(path.c_str(), &info) == 0 && (!S_ISREG(info.st_mode) || (info.st_mode & 077) != 0)) {
    return unavailable("{}: it must be a plain file of mode 0600; run chmod 600 on it and restart",
                       printable(path));
  }
  const SecretBytes content = QEEP_TRY(read_file(path, kLargestRecord));
  return admit(QEEP_TRY(decode_record(content).at(printable(path)))).at(printable(path));
}

// A key restored from a backup comes this way too, and so gets its mark.
KeyStore::Entry KeyStore::admit(KeyRecord record) const {
  const KeyType& type = *record.type;
  if (record.seed.size() != type.seed_size) {
    return bad_input("the seed has {} bytes; type {} needs {}", record.seed.size(), type.name,
                     type.seed_size);
  }
  auto key = std::make_shared<StoredKey>();
  if (type.check_available()) {
    key->public_key = QEEP_TRY(type.public_key(record.seed));
  }
  if (type.suite) key->vrf = QEEP_TRY(Vrf::best().make_key(*type.suite, record.seed));
  QEEP_TRY(claim_seed(record));
  key->record = std::move(record);
  return key;
}

Status KeyStore::claim_seed(const KeyRecord& record) const {
  // An ML-KEM key pair follows from the first half of its seed, which could serve another type.
  const ByteView seed = ByteView{record.seed}.first(kVrfSeedSize);
  const std::string path =
      fmt::format("{}/seeds/{}", folder_, to_hex(blake2b(bytes_of("qeep seed mark"), seed)));
  const std::string mark = fmt::format("{}\n", record.type->name);
  if (access(path.c_str(), F_OK) != 0 && errno == ENOENT) {
    return in_state(replace_file(path, bytes_of(mark), 0600));
  }
  const SecretBytes content = QEEP_TRY(in_state(read_file(path, kKiB)));
  const std::string_view found = text_of(content);
  if (found == mark) return Ok{};
  if (!found.ends_with('\n')) {
    return unavailable("{}: this mark of the seed's type is damaged; restore it from a backup",
                       printable(path));
  }
  return bad_input(
      "this seed has served as type {}, and one seed under two types can reveal the key; use "
      "another seed for {}",
      printable(found.substr(0, found.size() - 1)), record.type->name);
}

Status KeyStore::check_room_for(const std::string& name) const {
  QEEP_TRY(check_key_name(name));
  const std::scoped_lock lock{looking_};
  if (keys_.contains(name)) {
    return bad_input("the key \"{}\" already exists; choose another name, or delete it", name);
  }
  if (keys_.size() >= limit_) {
    return bad_input("the limit of {} keys is reached; delete one", format_count(limit_));
  }
  return Ok{};
}

KeyStore::Entry KeyStore::add(const std::string& name, KeyRecord record) {
  const std::scoped_lock writing{writing_};
  QEEP_TRY(check_room_for(name));
  if (access(path_of(name).c_str(), F_OK) == 0) {
    return bad_input("{}: this file appeared after the start; restart to load it, or move it away",
                     printable(path_of(name)));
  }
  auto key = QEEP_TRY(admit(std::move(record)));
  QEEP_TRY(in_state(replace_file(path_of(name), encode_record(key->record), 0600)));
  const std::scoped_lock lock{looking_};
  keys_.emplace(name, key);
  return key;
}

Status KeyStore::remove(const std::string& name) {
  const std::scoped_lock writing{writing_};
  if (!contains(name)) return missing_key(name);
  const std::string path = path_of(name);
  if (unlink(path.c_str()) != 0 && errno != ENOENT) {
    return unavailable("{}: cannot delete it: {}", printable(path), errno_text());
  }
  {
    const std::scoped_lock lock{looking_};
    keys_.erase(name);
  }
  return sync_folder_of(path);
}

std::size_t KeyStore::size() const {
  const std::scoped_lock lock{looking_};
  return keys_.size();
}

std::size_t KeyStore::public_key_bytes() const {
  const std::scoped_lock lock{looking_};
  std::size_t bytes = 0;
  for (const auto& [name, key] : keys_) bytes += key ? (*key)->public_key.size() : 0;
  return bytes;
}

bool KeyStore::contains(const std::string& name) const {
  const std::scoped_lock lock{looking_};
  return keys_.contains(name);
}

KeyStore::Entry KeyStore::find(const std::string& name) const {
  const std::scoped_lock lock{looking_};
  const auto found = keys_.find(name);
  if (found == keys_.end()) return missing_key(name);
  return found->second;
}

std::map<std::string, KeyStore::Entry> KeyStore::list() const {
  const std::scoped_lock lock{looking_};
  return keys_;
}

}  // namespace qeep
