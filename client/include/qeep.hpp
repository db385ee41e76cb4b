// libqeep for C++20. It adds types and exceptions to <qeep.h>, and holds no state of its own.
#ifndef QEEP_HPP
#define QEEP_HPP

#include <qeep.h>

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace qeep::inline v0 {

class Failure : public std::runtime_error {
 public:
  Failure(int code, const char* message) : std::runtime_error{message}, code_{code} {}
  // One of QEEP_ERROR_*.
  int code() const noexcept { return code_; }

 private:
  int code_;
};

namespace detail {

inline void check(int code) {
  if (code != QEEP_OK) throw Failure{code, qeep_last_error()};
}

// The C functions would end the name at a NUL, and so use a different name.
inline const char* c_name(const std::string& name) {
  if (name.find('\0') == std::string::npos) return name.c_str();
  throw Failure{QEEP_ERROR_ARGUMENT, "a name holds a NUL byte; check its spelling"};
}

inline std::vector<std::uint8_t> to_vector(const qeep_value& value) {
  return {value.bytes, value.bytes + value.size};
}

inline std::uint32_t to_timeout(std::chrono::milliseconds timeout) {
  return static_cast<std::uint32_t>(std::clamp<std::int64_t>(timeout.count(), 0, UINT32_MAX));
}

template <typename T>
concept Integer = std::integral<T> && sizeof(T) <= sizeof(std::uint64_t);

}  // namespace detail

inline void random(std::span<std::uint8_t> out) {
  detail::check(qeep_random(out.data(), out.size()));
}

// A negative timeout, such as the time to a deadline that has passed, does not wait.
inline void random_full_entropy(std::span<std::uint8_t> out,
                                std::chrono::milliseconds timeout = std::chrono::seconds{10}) {
  detail::check(qeep_random_full_entropy(out.data(), out.size(), detail::to_timeout(timeout)));
}

// From `min` to `max`, both included.
template <detail::Integer T>
T random_integer(T min, T max) {
  if constexpr (std::signed_integral<T>) {
    std::int64_t value = 0;
    detail::check(qeep_random_int(min, max, &value, 1));
    return static_cast<T>(value);
  } else {
    std::uint64_t value = 0;
    detail::check(qeep_random_uint(min, max, &value, 1));
    return static_cast<T>(value);
  }
}

template <detail::Integer T>
T random_integer_full_entropy(T min, T max,
                              std::chrono::milliseconds timeout = std::chrono::seconds{10}) {
  if constexpr (std::signed_integral<T>) {
    std::int64_t value = 0;
    detail::check(qeep_random_int_full_entropy(min, max, &value, 1, detail::to_timeout(timeout)));
    return static_cast<T>(value);
  } else {
    std::uint64_t value = 0;
    detail::check(qeep_random_uint_full_entropy(min, max, &value, 1, detail::to_timeout(timeout)));
    return static_cast<T>(value);
  }
}

// A UniformRandomBitGenerator of mixed bytes. Threads may share it, and copies give fresh bytes.
struct RandomBits {
  using result_type = std::uint64_t;

  static constexpr result_type min() noexcept { return 0; }
  static constexpr result_type max() noexcept { return std::numeric_limits<result_type>::max(); }
  result_type operator()() const {
    result_type bits = 0;
    detail::check(qeep_random(&bits, sizeof bits));
    return bits;
  }
};

struct Proof {
  std::vector<std::uint8_t> public_key;
  std::vector<std::uint8_t> proof;
  std::vector<std::uint8_t> output;
};

inline Proof prove(const std::string& key, std::span<const std::uint8_t> input,
                   unsigned flags = 0) {
  qeep_proof made{};
  detail::check(qeep_prove(detail::c_name(key), input.data(), input.size(), flags, &made));
  return {detail::to_vector(made.public_key), detail::to_vector(made.proof),
          detail::to_vector(made.output)};
}

// The output of a valid proof, or nothing if it is invalid. Throws if it cannot be checked.
[[nodiscard]] inline std::optional<std::vector<std::uint8_t>> verify(
    const std::string& type, std::span<const std::uint8_t> public_key,
    std::span<const std::uint8_t> input, std::span<const std::uint8_t> proof) {
  qeep_value output{};
  const int code = qeep_verify(detail::c_name(type), public_key.data(), public_key.size(),
                               input.data(), input.size(), proof.data(), proof.size(), &output);
  if (code == QEEP_ERROR_INVALID_PROOF) return std::nullopt;
  detail::check(code);
  return detail::to_vector(output);
}

struct Signature {
  std::string type;
  std::vector<std::uint8_t> public_key;
  std::vector<std::uint8_t> bytes;
};

inline Signature sign(const std::string& key, std::span<const std::uint8_t> message) {
  qeep_signature made{};
  detail::check(qeep_sign(detail::c_name(key), message.data(), message.size(), &made));
  return {made.type,
          {made.public_key, made.public_key + made.public_key_size},
          {made.bytes, made.bytes + made.size}};
}

// Whether the signature is valid. Throws if it cannot be checked.
[[nodiscard]] inline bool verify_signature(const std::string& type,
                                           std::span<const std::uint8_t> public_key,
                                           std::span<const std::uint8_t> message,
                                           std::span<const std::uint8_t> signature) {
  const int code =
      qeep_verify_signature(detail::c_name(type), public_key.data(), public_key.size(),
                            message.data(), message.size(), signature.data(), signature.size());
  if (code != QEEP_ERROR_INVALID_SIGNATURE) detail::check(code);
  return code == QEEP_OK;
}

}  // namespace qeep::inline v0

#endif
