#include "daemon/services/keys_service.h"

#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/protocol.h"
#include "base/text.h"
#include "daemon/services/key_calls.h"
#include "keys/lattice.h"

namespace qeep {
namespace {

using varlink::Answer;
using varlink::Call;
using varlink::Json;

constexpr std::string_view kKeysDescription =
    R"(# The daemon's keys. Bytes are hex. Anyone may List,
# Show, Verify, Encapsulate and Export a public key. A key's group may Sign and Decapsulate. The
# rest is for root and the daemon's user.
interface io.qeep.Keys

# A key that is stopped has only its name and the reason. While OpenSSL lacks a key's type,
# its public_key is null, and missing says what to do.
type Key (
  name: string,
  type: ?string,
  public_key: ?string,
  group: ?string,
  grade: ?string,
  sources: ?[]string,
  created: ?string,
  missing: ?string,
  reason: ?string
)

# The type is ell2 by default. The grade is full-entropy where the pool has such bytes, and else
# mixed, which full_entropy turns into an error. The group's members may use the key.
method Create(name: string, type: ?string, full_entropy: ?bool, group: ?string) -> (
  name: string, type: string, public_key: ?string, group: ?string,
  grade: string, sources: []string, created: string, missing: ?string
)

# The grade is imported.
method Import(name: string, type: ?string, seed: string, group: ?string) -> (
  name: string, type: string, public_key: ?string, group: ?string,
  grade: string, sources: []string, created: string, missing: ?string
)

method List() -> (keys: []Key)

method Show(name: string) -> (
  name: string, type: string, public_key: ?string, group: ?string,
  grade: string, sources: []string, created: string, missing: ?string
)

method Export(name: string, secret: ?bool) -> (
  name: string, type: string, public_key: ?string, seed: ?string
)

method Delete(name: string) -> ()

# An input holds up to 1 MiB. ML-DSA is pure, with an empty context.
method Sign(key: string, input: string) -> (type: string, public_key: string, signature: string)

method Verify(type: string, public_key: string, input: string, signature: string) -> (valid: bool)

method Encapsulate(type: string, public_key: string) -> (ciphertext: string, shared_secret: string)

# An altered ciphertext gives an unrelated secret, not an error.
method Decapsulate(key: string, ciphertext: string) -> (shared_secret: string)

error NoSuchKey (reason: string)
error KeyExists (reason: string)
# Its file, or the folder of keys, cannot be read or written.
error KeyUnavailable (reason: string)
# ML-KEM and ML-DSA need OpenSSL 3.5.
error TypeUnavailable (reason: string)
)";

// How long a key that can do without full entropy waits for a source that is still starting.
constexpr auto kBriefWait = std::chrono::seconds{1};

Json public_key_of(const StoredKey& key) {
  return key.public_key.empty() ? Json{} : Json(to_hex(key.public_key));
}

// Why the key has no public half, if so.
Status check_whole(const StoredKey& key) {
  if (!key.public_key.empty()) return Ok{};
  return key.record.type->check_available();
}

Json describe_key(const std::string& name, const StoredKey& key) {
  const KeyRecord& record = key.record;
  Json fields{{"name", name},
              {"type", record.type->name},
              {"public_key", public_key_of(key)},
              {"group", record.group.empty() ? Json{} : Json(record.group)},
              {"grade", name_of(record.origin.grade)},
              {"sources", record.origin.sources},
              {"created", format_time(record.origin.time)}};
  if (const Status whole = check_whole(key); !whole) fields["missing"] = whole.error().message;
  return fields;
}

bool is_from_admin(Call& call, std::string_view verb) {
  if (call.peer().is_admin()) return true;
  call.answer(Answer::permission_denied(
      fmt::format("only root and qeepd's user may {}; run this as one of them", verb)));
  return false;
}

// Why the store will not take a key of this name, if so.
std::optional<Answer> refusal_of_name(const KeyStore& store, const std::string& name) {
  const Status room = store.check_room_for(name);
  if (room) return std::nullopt;
  const std::string& reason = room.error().message;
  if (!check_key_name(name)) return Answer::invalid_parameter("name", reason);
  if (store.contains(name)) return Answer::refusal("io.qeep.Keys.KeyExists", reason);
  return Answer::limit_exceeded("keys", kMaxKeys, reason);
}

// A key on its way in. It moves between the loop's thread and the disk's: the group is looked up,
// the seed is drawn unless it was given, and the file is written.
class NewKey : public std::enable_shared_from_this<NewKey> {
 public:
  NewKey(Call& call, Keyring& keyring, Randomness& randomness, KeyStore& store, KeyRecord record)
      : keyring_{keyring},
        randomness_{randomness},
        store_{store},
        late_{call.defer(Order::kBarrier, 0)},
        user_{call.peer().uid},
        name_{call.get<std::string>("name")},
        insist_{call.optional<bool>("full_entropy").value_or(false)},
        record_{std::move(record)} {}

  void start() {
    if (record_.group.empty()) {
      draw_seed();
      return;
    }
    keyring_.in_background([self = shared_from_this()]() -> EventLoop::Task {
      return [self, id = find_unix_group(self->record_.group)] { self->take_group(id); };
    });
  }

 private:
  void take_group(const Result<gid_t>& id) {
    if (!id) {
      late_.give(Answer::invalid_parameter("group", id.error().message));
      return;
    }
    keyring_.learn_group(record_.group, *id);
    draw_seed();
  }

  void draw_seed() {
    if (!record_.seed.empty()) {
      save();
      return;
    }
    randomness_.full_entropy(
        {record_.type->seed_size, randomness_.now() + (insist_ ? kDefaultWait : kBriefWait),
         [late = late_] { return late.abandoned(); },
         [self = shared_from_this()](Result<Draw> draw) { self->take_seed(std::move(draw)); }});
  }

  Result<Draw> draw_mixed() {
    Draw draw;
    QEEP_TRY(randomness_.mixed(draw.bytes.extend(record_.type->seed_size)));
    draw.sources = randomness_.pool().seeders();
    return draw;
  }

  void take_seed(Result<Draw> draw) {
    record_.origin.grade = draw ? KeyGrade::kFullEntropy : KeyGrade::kMixed;
    if (!draw && !insist_) draw = draw_mixed();
    if (!draw) {
      late_.give(Answer::refusal("io.qeep.Entropy.NotEnoughEntropy", draw.error().message));
      return;
    }
    record_.seed = std::move(draw->bytes);
    record_.origin.sources = std::move(draw->sources);
    save();
  }

  void save() {
    keyring_.in_background([self = shared_from_this()]() -> EventLoop::Task {
      return [late = self->late_, answer = self->write()] { late.give(answer); };
    });
  }

  Answer write() {
    if (auto refusal = refusal_of_name(store_, name_)) return *std::move(refusal);
    record_.origin.time = unix_time();
    const KeyStore::Entry key = store_.add(name_, std::move(record_));
    if (!key) {
      if (key.error().kind == ErrorKind::kUnavailable) return key_unavailable(key.error());
      return Answer::invalid_parameter("seed", key.error().message);
    }
    const KeyRecord& record = (*key)->record;
    log(Severity::kInfo, "user {} added the key {} ({}, {})", user_, name_, record.type->name,
        name_of(record.origin.grade));
    return Answer::success(describe_key(name_, **key));
  }

  Keyring& keyring_;
  Randomness& randomness_;
  KeyStore& store_;
  varlink::LateAnswer late_;
  uid_t user_;
  std::string name_;
  bool insist_;
  KeyRecord record_;
};

// For Create, and for Import, which alone has a seed.
void add_key(Call& call, Keyring& keyring, Randomness& randomness) {
  KeyStore* store = is_from_admin(call, "create and import keys") ? keyring.store(call) : nullptr;
  if (store == nullptr) return;
  const auto type =
      find_key_type(call.optional<std::string>("type").value_or(std::string{key_types()[0].name}));
  if (!type) {
    call.answer(Answer::invalid_parameter("type", type.error().message));
    return;
  }
  KeyRecord record{*type, call.optional<std::string>("group").value_or("")};
  const auto seed = call.optional<std::string>("seed");
  if (seed && !from_hex(*seed, record.seed.extend(record.type->seed_size))) {
    call.answer(Answer::invalid_parameter(
        "seed", fmt::format("a seed of this type is {} hex digits", 2 * record.type->seed_size)));
  } else if (const auto refusal = refusal_of_name(*store, call.get<std::string>("name"))) {
    call.answer(*refusal);
  } else {
    std::make_shared<NewKey>(call, keyring, randomness, *store, std::move(record))->start();
  }
}

// 10,000 keys take too long for the loop's thread.
void list_keys(Call& call, Keyring& keyring) {
  const KeyStore* store = keyring.store(call);
  if (store == nullptr) return;
  const std::size_t cost = 256 * store->size() + 2 * store->public_key_bytes();
  if (!call.connection().has_room(cost)) {
    call.answer(Answer::over_allowance());
    return;
  }
  keyring.in_background([store, late = call.defer(Order::kBarrier, cost)]() -> EventLoop::Task {
    if (late.abandoned()) return [] {};
    Json keys = Json::array();
    for (const auto& [name, key] : store->list()) {
      keys.push_back(key ? describe_key(name, **key)
                         : Json{{"name", name}, {"reason", key.error().message}});
    }
    return [late, answer = Answer::success({{"keys", std::move(keys)}})] { late.give(answer); };
  });
}

void show_key(Call& call, Keyring& keyring) {
  const auto& name = call.get<std::string>("name");
  if (const auto key = keyring.find(call, name)) {
    call.answer(Answer::success(describe_key(name, *key)));
  }
}

void export_key(Call& call, Keyring& keyring) {
  const auto& name = call.get<std::string>("name");
  const bool secret = call.optional<bool>("secret").value_or(false);
  if (secret && !is_from_admin(call, "export secrets")) return;
  const auto key = keyring.find(call, name);
  if (!key) return;
  if (const Status whole = check_whole(*key); !whole && !secret) {
    call.answer(type_unavailable(whole.error()));
    return;
  }
  Json reply{{"name", name}, {"type", key->record.type->name}, {"public_key", public_key_of(*key)}};
  if (secret) {
    log(Severity::kInfo, "user {} exported the secret of the key {}", call.peer().uid, name);
    reply["seed"] = to_hex(key->record.seed);
  }
  call.answer(Answer::success(reply));
}

Answer remove_key(KeyStore& store, const std::string& name, uid_t user) {
  if (const Status removed = store.remove(name); !removed) {
    const Error& error = removed.error();
    return error.kind == ErrorKind::kBadInput ? no_such_key(error) : key_unavailable(error);
  }
  log(Severity::kInfo, "user {} deleted the key {}", user, name);
  return Answer::success_text("{}");
}

void delete_key(Call& call, Keyring& keyring) {
  KeyStore* store = is_from_admin(call, "delete keys") ? keyring.store(call) : nullptr;
  if (store == nullptr) return;
  keyring.in_background([store, name = call.get<std::string>("name"), user = call.peer().uid,
                         late = call.defer(Order::kBarrier, 0)]() -> EventLoop::Task {
    return [late, answer = remove_key(*store, name, user)] { late.give(answer); };
  });
}

}  // namespace

void add_keys_service(varlink::Registry& registry, Workers& workers, Keyring& keyring,
                      Randomness& randomness) {
  registry.add(kKeysDescription,
               {{"Create", [&](Call& call) { add_key(call, keyring, randomness); }},
                {"Import", [&](Call& call) { add_key(call, keyring, randomness); }},
                {"List", [&](Call& call) { list_keys(call, keyring); }},
                {"Show", [&](Call& call) { show_key(call, keyring); }},
                {"Export", [&](Call& call) { export_key(call, keyring); }},
                {"Delete", [&](Call& call) { delete_key(call, keyring); }},
                {"Sign", [&](Call& call) { serve_sign(call, workers, keyring); }},
                {"Verify", [&](Call& call) { serve_verify(call, workers); }},
                {"Encapsulate", [&](Call& call) { serve_encapsulate(call, workers); }},
                {"Decapsulate", [&](Call& call) { serve_decapsulate(call, workers, keyring); }}});
}

}  // namespace qeep
