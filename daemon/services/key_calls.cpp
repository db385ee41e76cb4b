#include "daemon/services/key_calls.h"

#include <nlohmann/json.hpp>

#include "keys/key_use.h"

namespace qeep {
namespace {

using varlink::Answer;
using varlink::Call;
using varlink::Json;

// The largest answer: an ml-dsa-87 signature and its public key, as hex.
constexpr std::size_t kKeyAnswerBytes = 16 * kKiB;

using KeyWork = std::function<Result<Json>(const std::vector<Bytes>& values)>;

// `work` gets the named parameters as bytes. Bad input that it finds is laid to the first of them.
void submit_key_work(Call& call, Workers& workers, std::vector<const char*> names, KeyWork work) {
  std::size_t cost = kKeyAnswerBytes;
  std::vector<std::string> texts;
  for (const char* name : names) {
    const auto& hex = call.get<std::string>(name);
    if (hex.size() > 2 * kMaxSignedInput) {
      call.answer(Answer::invalid_parameter(
          name, fmt::format("{} holds at most 1 MiB; sign a hash of larger data", name)));
      return;
    }
    cost += texts.emplace_back(hex).size();
  }
  LoneJob job = [names = std::move(names), texts = std::move(texts), work = std::move(work)] {
    std::vector<Bytes> values;
    for (std::size_t i = 0; i < names.size(); ++i) {
      Result<Bytes> value = from_hex(texts[i]).at(names[i]);
      if (!value) return Answer::invalid_parameter(names[i], value.error().message);
      values.push_back(*std::move(value));
    }
    const Result<Json> reply = work(values);
    if (reply) return Answer::success(*reply);
    if (reply.error().kind == ErrorKind::kUnavailable) return type_unavailable(reply.error());
    return Answer::invalid_parameter(names[0], reply.error().message);
  };
  workers.submit(call, std::move(job), cost);
}

// Each of these two gives null after answering the call with the reason.
std::shared_ptr<const StoredKey> key_for(Call& call, Keyring& keyring, KeyUse use) {
  auto key = keyring.find_for_use(call, call.get<std::string>("key"));
  if (!key) return nullptr;
  const Status fit = check_use(*key->record.type, use);
  if (fit) return key;
  call.answer(Answer::invalid_parameter("key", fit.error().message));
  return nullptr;
}

const KeyType* type_for(Call& call, KeyUse use) {
  const Result<const KeyType*> type = find_key_type(call.get<std::string>("type"), use);
  if (type) return *type;
  call.answer(Answer::invalid_parameter("type", type.error().message));
  return nullptr;
}

}  // namespace

Answer type_unavailable(const Error& error) {
  return Answer::refusal("io.qeep.Keys.TypeUnavailable", error.message);
}

void serve_sign(Call& call, Workers& workers, Keyring& keyring) {
  const auto key = key_for(call, keyring, KeyUse::kSign);
  if (!key) return;
  submit_key_work(call, workers, {"input"}, [key](const auto& values) -> Result<Json> {
    const KeyType& type = *key->record.type;
    const Bytes signature = QEEP_TRY(sign_input(type, key->record.seed, values[0]));
    return Json{{"type", type.name},
                {"public_key", to_hex(key->public_key)},
                {"signature", to_hex(signature)}};
  });
}

void serve_verify(Call& call, Workers& workers) {
  const KeyType* type = type_for(call, KeyUse::kSign);
  if (type == nullptr) return;
  submit_key_work(call, workers, {"public_key", "input", "signature"},
                  [type](const auto& values) -> Result<Json> {
                    const bool valid =
                        QEEP_TRY(verify_signature(*type, values[0], values[1], values[2]));
                    return Json{{"valid", valid}};
                  });
}

void serve_encapsulate(Call& call, Workers& workers) {
  const KeyType* type = type_for(call, KeyUse::kEncapsulate);
  if (type == nullptr) return;
  submit_key_work(call, workers, {"public_key"}, [type](const auto& values) -> Result<Json> {
    const Encapsulation made = QEEP_TRY(encapsulate_secret(*type, values[0]));
    return Json{{"ciphertext", to_hex(made.ciphertext)},
                {"shared_secret", to_hex(made.shared_secret)}};
  });
}

void serve_decapsulate(Call& call, Workers& workers, Keyring& keyring) {
  const auto key = key_for(call, keyring, KeyUse::kEncapsulate);
  if (!key) return;
  submit_key_work(call, workers, {"ciphertext"}, [key](const auto& values) -> Result<Json> {
    const SecretBytes secret =
        QEEP_TRY(decapsulate_secret(*key->record.type, key->record.seed, values[0]));
    return Json{{"shared_secret", to_hex(secret)}};
  });
}

}  // namespace qeep
