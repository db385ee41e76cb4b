// The functions of <qeep.h>. A call that involves a key has a connection of its own: a kept one
// would carry the rights of whoever opened it past a setuid() and into every child.
#include <qeep.h>

#include "client/library/draw.h"
#include "client/library/failure.h"
#include "client/library/integers.h"
#include "client/varlink.h"
#include "protocol/keys.h"
#include "protocol/vrf.h"

namespace qeep::client {
namespace {

constexpr std::size_t kLargestArgument = kMiB;

int null_argument() noexcept {
  return fail(QEEP_ERROR_ARGUMENT, "libqeep was given a null pointer where it needs a value");
}

template <typename T>
int integers(T min, T max, T* values, std::size_t count,
             std::optional<std::chrono::milliseconds> wait = std::nullopt) noexcept {
  return draw_integers(
      {static_cast<std::uint64_t>(min), static_cast<std::uint64_t>(max), min <= max},
      reinterpret_cast<std::uint64_t*>(values), count, wait);
}

Result<std::string> hex_argument(std::string_view name, const void* data, std::size_t size) {
  if (data == nullptr && size != 0) return bad_input("{} is null, but its size is not 0", name);
  if (size > kLargestArgument) return bad_input("{} has {} bytes; the limit is 1 MiB", name, size);
  return to_hex({static_cast<const std::uint8_t*>(data), size});
}

Result<qeep_value> value_of(const char* name, ByteView bytes) {
  qeep_value value{.size = bytes.size()};
  if (bytes.empty() || bytes.size() > sizeof value.bytes) {
    return unavailable("the reply has no usable {}; is this qeepd's socket?", name);
  }
  std::ranges::copy(bytes, value.bytes);
  return value;
}

// One call to the daemon, which remembers the code of a refusal.
class KeyCall {
 public:
  struct Argument {
    const void* data;
    std::size_t size;
  };

  Result<qeep_proof> prove(const char* key, Argument input, unsigned flags) {
    if ((flags & ~QEEP_NONCE_POOL) != 0) return bad_input("unknown flags {:#x}", flags);
    protocol::Prove asked{.key = key, .nonce = flags == QEEP_NONCE_POOL ? "pool" : "deterministic"};
    asked.input = QEEP_TRY(hex_argument("the input", input.data, input.size));
    const protocol::ProvenInput reply = QEEP_TRY(send(asked));
    qeep_proof made{};
    made.public_key = QEEP_TRY(value_of("public_key", reply.public_key));
    made.proof = QEEP_TRY(value_of("proof", reply.proof));
    made.output = QEEP_TRY(value_of("output", reply.output));
    return made;
  }

  // The output, if the proof is valid.
  Result<std::optional<qeep_value>> verify(const char* type, Argument key, Argument input,
                                           Argument proof) {
    protocol::VerifyProof asked{type};
    asked.public_key = QEEP_TRY(hex_argument("the public key", key.data, key.size));
    asked.input = QEEP_TRY(hex_argument("the input", input.data, input.size));
    asked.proof = QEEP_TRY(hex_argument("the proof", proof.data, proof.size));
    const protocol::ProofVerdict reply = QEEP_TRY(send(asked));
    if (!reply.valid) return std::nullopt;
    return QEEP_TRY(value_of("output", reply.output.value_or(Bytes{})));
  }

  Result<qeep_signature> sign(const char* key, Argument message) {
    protocol::Sign asked{key};
    asked.input = QEEP_TRY(hex_argument("the message", message.data, message.size));
    const protocol::Sign::Reply reply = QEEP_TRY(send(asked));
    qeep_signature made{.public_key_size = reply.public_key.size(), .size = reply.signature.size()};
    if (reply.type.size() >= sizeof made.type || made.public_key_size > sizeof made.public_key ||
        made.size == 0 || made.size > sizeof made.bytes) {
      return unavailable("the reply has no usable signature; is this qeepd's socket?");
    }
    std::ranges::copy(reply.type, made.type);
    std::ranges::copy(reply.public_key, made.public_key);
    std::ranges::copy(reply.signature, made.bytes);
    return made;
  }

  Result<bool> verify_signature(const char* type, Argument key, Argument message,
                                Argument signature) {
    protocol::VerifySignature asked{type};
    asked.public_key = QEEP_TRY(hex_argument("the public key", key.data, key.size));
    asked.input = QEEP_TRY(hex_argument("the message", message.data, message.size));
    asked.signature = QEEP_TRY(hex_argument("the signature", signature.data, signature.size));
    return QEEP_TRY(send(asked)).valid;
  }

  int failed(const Error& error) const {
    using enum protocol::ErrorCode;
    if (refusal_ == kNoSuchKey) return fail(QEEP_ERROR_NO_KEY, error.message);
    if (refusal_ == kPermissionDenied) return fail(QEEP_ERROR_PERMISSION, error.message);
    if (refusal_ == kNotEnoughEntropy) return fail(QEEP_ERROR_ENTROPY, error.message);
    return fail(error);
  }

 private:
  template <typename M>
  Result<typename M::Reply> send(const M& parameters) {
    Socket socket = QEEP_TRY(Socket::connect(find_socket(std::nullopt)));
    auto reply = call(socket, parameters);
    if (!reply) refusal_ = reply.error().code;
    return QEEP_TRY(std::move(reply));
  }

  std::optional<protocol::ErrorCode> refusal_;
};

}  // namespace
}  // namespace qeep::client

namespace client = qeep::client;

int qeep_random(void* buffer, size_t size) {
  if (buffer == nullptr && size != 0) return client::null_argument();
  return client::draw_mixed({static_cast<std::uint8_t*>(buffer), size});
}

int qeep_random_full_entropy(void* buffer, size_t size, uint32_t timeout_ms) {
  if (buffer == nullptr && size != 0) return client::null_argument();
  return client::draw_full_entropy({static_cast<std::uint8_t*>(buffer), size},
                                   std::chrono::milliseconds{timeout_ms});
}

int qeep_random_int(int64_t min, int64_t max, int64_t* values, size_t count) {
  return client::integers(min, max, values, count);
}

int qeep_random_uint(uint64_t min, uint64_t max, uint64_t* values, size_t count) {
  return client::integers(min, max, values, count);
}

int qeep_random_int_full_entropy(int64_t min, int64_t max, int64_t* values, size_t count,
                                 uint32_t timeout_ms) {
  return client::integers(min, max, values, count, std::chrono::milliseconds{timeout_ms});
}

int qeep_random_uint_full_entropy(uint64_t min, uint64_t max, uint64_t* values, size_t count,
                                  uint32_t timeout_ms) {
  return client::integers(min, max, values, count, std::chrono::milliseconds{timeout_ms});
}

// The result is written last, because the input may be the output of the call before.
int qeep_prove(const char* key, const void* input, size_t input_size, unsigned flags,
               qeep_proof* result) {
  const int code = client::guarded([&]() -> int {
    if (key == nullptr || result == nullptr) return client::null_argument();
    client::KeyCall call;
    const auto made = call.prove(key, {input, input_size}, flags);
    if (!made) return call.failed(made.error());
    *result = *made;
    return QEEP_OK;
  });
  if (code != QEEP_OK && result) *result = {};
  return code;
}

int qeep_verify(const char* type, const void* public_key, size_t public_key_size, const void* input,
                size_t input_size, const void* proof, size_t proof_size, qeep_value* output) {
  const int code = client::guarded([&]() -> int {
    if (type == nullptr) return client::null_argument();
    client::KeyCall call;
    const auto verdict =
        call.verify(type, {public_key, public_key_size}, {input, input_size}, {proof, proof_size});
    if (!verdict) return call.failed(verdict.error());
    if (!*verdict) {
      return client::fail(QEEP_ERROR_INVALID_PROOF,
                          "the proof is not valid for this type, public key and input");
    }
    if (output) *output = **verdict;
    return QEEP_OK;
  });
  if (code != QEEP_OK && output) *output = {};
  return code;
}

int qeep_sign(const char* key, const void* message, size_t message_size, qeep_signature* result) {
  const int code = client::guarded([&]() -> int {
    if (key == nullptr || result == nullptr) return client::null_argument();
    client::KeyCall call;
    const auto made = call.sign(key, {message, message_size});
    if (!made) return call.failed(made.error());
    *result = *made;
    return QEEP_OK;
  });
  if (code != QEEP_OK && result) *result = {};
  return code;
}

int qeep_verify_signature(const char* type, const void* public_key, size_t public_key_size,
                          const void* message, size_t message_size, const void* signature,
                          size_t signature_size) {
  return client::guarded([&]() -> int {
    if (type == nullptr) return client::null_argument();
    client::KeyCall call;
    const auto valid = call.verify_signature(type, {public_key, public_key_size},
                                             {message, message_size}, {signature, signature_size});
    if (!valid) return call.failed(valid.error());
    if (*valid) return QEEP_OK;
    return client::fail(QEEP_ERROR_INVALID_SIGNATURE,
                        "the signature is not valid for this type, public key and message");
  });
}

const char* qeep_last_error() { return client::last_failure(); }

const char* qeep_version() { return QEEP_VERSION; }
