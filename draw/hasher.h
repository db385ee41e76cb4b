// OpenSSL's digests, for a million short messages in a row: the algorithm is looked up only once.
#pragma once

#include <endian.h>
#include <openssl/evp.h>

#include <array>
#include <bit>
#include <memory>

#include "base/bytes.h"

namespace qeep::draw {

class Hasher {
 public:
  explicit Hasher(const char* algorithm = "SHA512")
      : kind_{EVP_MD_fetch(nullptr, algorithm, nullptr), EVP_MD_free} {}

  // OpenSSL's configuration can forbid an algorithm, as FIPS mode does MD5.
  bool is_allowed() const { return kind_ != nullptr; }

  // Of the parts end to end. It lasts until the next call.
  ByteView of(std::initializer_list<ByteView> parts) {
    unsigned size = 0;
    QEEP_CHECK(EVP_DigestInit_ex2(state_.get(), kind_.get(), nullptr) == 1);
    for (const ByteView part : parts) {
      QEEP_CHECK(EVP_DigestUpdate(state_.get(), part.data(), part.size()) == 1);
    }
    QEEP_CHECK(EVP_DigestFinal_ex(state_.get(), digest_.data(), &size) == 1);
    return {digest_.data(), size};
  }

 private:
  std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> kind_;
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  std::array<std::uint8_t, EVP_MAX_MD_SIZE> digest_{};
};

inline std::array<std::uint8_t, 8> big_endian(std::uint64_t number) {
  return std::bit_cast<std::array<std::uint8_t, 8>>(htobe64(number));
}

}  // namespace qeep::draw
