// The two byte forms of a value: the one that is sent and stored, and the one that is hashed.
// docs/beacon-protocol.md describes both.
//
// A value is an unsigned integer, a Scalar, a string of bytes, an array or a vector of values, a
// variant, or a struct whose fields(self) ties its members in order.
#pragma once

#include <ranges>
#include <tuple>
#include <variant>

#include "base/secret_bytes.h"
#include "vrfd/hash.h"
#include "vrfd/subgroup.h"

namespace qeep::beacon {

using subgroup::Scalar;
using Hash512 = std::array<std::uint8_t, 64>;

namespace codec {

template <typename T>
concept Record = requires(T& value) { T::fields(value); };
template <typename T>
concept Choice = requires(T& value) { value.valueless_by_exception(); };
template <typename T>
concept ByteString = std::ranges::contiguous_range<T> && sizeof(std::ranges::range_value_t<T>) == 1;
template <typename T>
concept FixedSize = requires { std::tuple_size<T>::value; };

template <typename T>
ByteView view_of(const T& value) {
  if constexpr (ByteString<T>) {
    return {reinterpret_cast<const std::uint8_t*>(std::data(value)), std::size(value)};
  } else {
    return {reinterpret_cast<const std::uint8_t*>(&value), sizeof value};
  }
}

template <typename T>
void put(SecretBytes& out, const T& value) {
  if constexpr (std::unsigned_integral<T>) {
    out.append(view_of(value));
  } else if constexpr (std::same_as<T, Scalar>) {
    out.append(value.bytes());
  } else if constexpr (Record<T>) {
    std::apply([&](const auto&... field) { (put(out, field), ...); }, T::fields(value));
  } else if constexpr (Choice<T>) {
    put(out, static_cast<std::uint8_t>(value.index()));
    std::visit([&](const auto& held) { put(out, held); }, value);
  } else {
    if constexpr (!FixedSize<T>) put(out, static_cast<std::uint32_t>(value.size()));
    if constexpr (ByteString<T>) {
      out.append(view_of(value));
    } else {
      for (const auto& item : value) put(out, item);
    }
  }
}

// Reads values from the front of some bytes. After a failure the value is of no use.
class Reader {
 public:
  explicit Reader(ByteView bytes) : rest_{bytes} {}
  bool at_end() const { return rest_.empty(); }

  template <typename T>
  bool take(T& value) {
    if constexpr (std::unsigned_integral<T>) {
      return copy_to(&value, sizeof value);
    } else if constexpr (std::same_as<T, Scalar>) {
      return take_scalar(value);
    } else if constexpr (Record<T>) {
      return std::apply([this](auto&... field) { return (this->take(field) && ...); },
                        T::fields(value));
    } else if constexpr (Choice<T>) {
      std::uint8_t index = 0;
      return take(index) && take_alternative(index, value);
    } else if constexpr (!FixedSize<T>) {
      return take_counted(value);
    } else if constexpr (ByteString<T>) {
      return copy_to(value.data(), value.size());
    } else {
      return std::ranges::all_of(value, [this](auto& item) { return this->take(item); });
    }
  }

 private:
  bool copy_to(void* out, std::size_t size) {
    if (size > rest_.size()) return false;
    std::copy_n(rest_.data(), size, static_cast<std::uint8_t*>(out));
    rest_ = rest_.subspan(size);
    return true;
  }

  bool take_scalar(Scalar& value) {
    Secret<32> bytes;
    if (!copy_to(bytes.expose().data(), 32)) return false;
    value = Scalar::reduce(bytes.expose());
    return sodium_memcmp(value.bytes().data(), bytes.expose().data(), 32) == 0;
  }

  // Items are added as they are read, so a false count allocates nothing.
  template <typename T>
  bool take_counted(T& items) {
    std::uint32_t count = 0;
    if (!take(count) || count > rest_.size()) return false;
    if constexpr (ByteString<T>) {
      items.resize(count);
      return copy_to(items.data(), count);
    } else {
      while (items.size() < count) {
        if (!take(items.emplace_back())) return false;
      }
      return true;
    }
  }

  template <typename... Alternatives>
  bool take_alternative(std::size_t index, std::variant<Alternatives...>& value) {
    return ((index-- == 0 && take(value.template emplace<Alternatives>())) || ...);
  }

  ByteView rest_;
};

// The protocol's ser(): a byte string, or a list.
template <typename T>
void absorb(Hash& hash, const T& value) {
  const auto open = [&](std::uint8_t kind, std::size_t count) {
    hash.add_byte(kind).add(view_of(static_cast<std::uint32_t>(count)));
  };
  if constexpr (std::integral<T>) {
    absorb(hash, Scalar{static_cast<std::uint64_t>(value)});
  } else if constexpr (std::same_as<T, Scalar>) {
    absorb(hash, value.bytes());
  } else if constexpr (Record<T>) {
    absorb(hash, T::fields(value));
  } else if constexpr (Choice<T>) {
    std::visit([&](const auto& held) { absorb(hash, held); }, value);
  } else if constexpr (ByteString<T>) {
    open(0, std::size(value));
    hash.add(view_of(value));
  } else if constexpr (std::ranges::range<T>) {
    open(1, value.size());
    for (const auto& item : value) absorb(hash, item);
  } else {
    open(1, std::tuple_size_v<T>);
    std::apply([&](const auto&... item) { (absorb(hash, item), ...); }, value);
  }
}

}  // namespace codec

template <typename T>
SecretBytes to_wire(const T& value) {
  SecretBytes bytes;
  codec::put(bytes, value);
  return bytes;
}

// Nothing unless `bytes` are exactly one value.
template <typename T>
std::optional<T> from_wire(ByteView bytes) {
  codec::Reader reader{bytes};
  T value{};
  if (!reader.take(value) || !reader.at_end()) return std::nullopt;
  return value;
}

inline constexpr std::string_view kProtocolName = "qeep-tvrf-v1";

// The protocol's Hb.
template <typename... Values>
Hash512 hash_of(std::string_view tag, const Values&... values) {
  Hash hash{Hash::Kind::kSha512};
  codec::absorb(hash, std::tie(kProtocolName, tag, values...));
  Hash512 digest;
  std::copy_n(hash.finish().data(), digest.size(), digest.data());
  return digest;
}

// The protocol's Hq.
template <typename... Values>
Scalar scalar_of(std::string_view tag, const Values&... values) {
  Hash512 digest = hash_of(tag, values...);
  const Scalar scalar = Scalar::reduce(digest);
  wipe(digest);
  return scalar;
}

}  // namespace qeep::beacon
