#include "daemon/services/key_use_service.h"

#include "keys/key_use.h"
#include "protocol/keys.h"

namespace qeep {
namespace {

using protocol::Decapsulate;
using protocol::Encapsulate;
using protocol::or_invalid;
using protocol::Served;
using protocol::Sign;
using protocol::VerifySignature;
using varlink::Call;
using varlink::Outcome;

// The largest answer: an ml-dsa-87 signature and its public key, as hex.
constexpr std::size_t kKeyAnswerBytes = 16 * kKiB;

struct NamedHex {
  std::string_view name;
  const protocol::Hex& hex;
};

// The memory that a job with these parameters holds.
Served<std::size_t> cost_of(std::initializer_list<NamedHex> parameters) {
  std::size_t cost = kKeyAnswerBytes;
  for (const auto& [name, hex] : parameters) {
    if (hex.size() > 2 * kMaxSignedInput) {
      return protocol::invalid_parameter(
          name, fmt::format("{} holds at most 1 MiB; sign a hash of larger data", name));
    }
    cost += hex.size();
  }
  return cost;
}

// Bad input that the work finds is laid to `parameter`.
template <typename T>
Served<T> key_work(std::string_view parameter, Result<T> result) {
  if (!result && result.error().kind == ErrorKind::kUnavailable) {
    return refusal(protocol::ErrorCode::kTypeUnavailable, result.error());
  }
  return or_invalid(parameter, std::move(result));
}

Outcome<Sign::Reply> sign(Sign asked, Call& call, Workers& workers) {
  QEEP_TRY(or_invalid("key", check_use(*call.key()->record.type, KeyUse::kSign)));
  const std::size_t cost = QEEP_TRY(cost_of({{"input", asked.input}}));
  const auto work = [key = call.key(), asked = std::move(asked)]() -> Served<Sign::Reply> {
    const KeyType& type = *key->record.type;
    const Bytes input = QEEP_TRY(decode_parameter("input", asked.input));
    Bytes signature = QEEP_TRY(key_work("input", sign_input(type, key->record.seed, input)));
    return Sign::Reply{std::string{type.name}, key->public_key, std::move(signature)};
  };
  return workers.run<Sign::Reply>(call, work, cost);
}

Outcome<VerifySignature::Reply> verify_signed(VerifySignature asked, Call& call, Workers& workers) {
  using Reply = VerifySignature::Reply;
  const KeyType* type = QEEP_TRY(or_invalid("type", find_key_type(asked.type, KeyUse::kSign)));
  const std::size_t cost = QEEP_TRY(cost_of(
      {{"public_key", asked.public_key}, {"input", asked.input}, {"signature", asked.signature}}));
  const auto work = [type, asked = std::move(asked)]() -> Served<Reply> {
    const Bytes key = QEEP_TRY(decode_parameter("public_key", asked.public_key));
    const Bytes input = QEEP_TRY(decode_parameter("input", asked.input));
    const Bytes signature = QEEP_TRY(decode_parameter("signature", asked.signature));
    const bool valid =
        QEEP_TRY(key_work("public_key", verify_signature(*type, key, input, signature)));
    return Reply{valid};
  };
  return workers.run<Reply>(call, work, cost);
}

Outcome<Encapsulate::Reply> encapsulate(Encapsulate asked, Call& call, Workers& workers) {
  const KeyType* type =
      QEEP_TRY(or_invalid("type", find_key_type(asked.type, KeyUse::kEncapsulate)));
  const std::size_t cost = QEEP_TRY(cost_of({{"public_key", asked.public_key}}));
  const auto work = [type, asked = std::move(asked)]() -> Served<Encapsulate::Reply> {
    const Bytes key = QEEP_TRY(decode_parameter("public_key", asked.public_key));
    Encapsulation made = QEEP_TRY(key_work("public_key", encapsulate_secret(*type, key)));
    return Encapsulate::Reply{std::move(made.ciphertext), std::move(made.shared_secret)};
  };
  return workers.run<Encapsulate::Reply>(call, work, cost);
}

Outcome<Decapsulate::Reply> decapsulate(Decapsulate asked, Call& call, Workers& workers) {
  QEEP_TRY(or_invalid("key", check_use(*call.key()->record.type, KeyUse::kEncapsulate)));
  const std::size_t cost = QEEP_TRY(cost_of({{"ciphertext", asked.ciphertext}}));
  const auto work = [key = call.key(), asked = std::move(asked)]() -> Served<Decapsulate::Reply> {
    const Bytes ciphertext = QEEP_TRY(decode_parameter("ciphertext", asked.ciphertext));
    SecretBytes secret = QEEP_TRY(key_work(
        "ciphertext", decapsulate_secret(*key->record.type, key->record.seed, ciphertext)));
    return Decapsulate::Reply{std::move(secret)};
  };
  return workers.run<Decapsulate::Reply>(call, work, cost);
}

}  // namespace

void add_key_use_service(varlink::Registry& registry, Workers& workers) {
  registry.add<Sign>([&](Sign asked, Call& call) { return sign(std::move(asked), call, workers); });
  registry.add<VerifySignature>([&](VerifySignature asked, Call& call) {
    return verify_signed(std::move(asked), call, workers);
  });
  registry.add<Encapsulate>(
      [&](Encapsulate asked, Call& call) { return encapsulate(std::move(asked), call, workers); });
  registry.add<Decapsulate>(
      [&](Decapsulate asked, Call& call) { return decapsulate(std::move(asked), call, workers); });
}

}  // namespace qeep
