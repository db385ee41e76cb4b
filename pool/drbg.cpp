#include "pool/drbg.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <sys/random.h>

#include <array>

#include "base/secret.h"

namespace qeep {
namespace {

constexpr unsigned kStrength = 256;
// SP 800-90C asks for one and a half times the strength.
using KernelSeed = Secret<kStrength * 3 / 2 / 8>;

// OpenSSL also seeds itself from the system. Asking the kernel here makes that a fact of this
// code, whichever way OpenSSL was built.
KernelSeed from_kernel() noexcept {
  KernelSeed seed;
  const auto bytes = seed.expose();
  QEEP_CHECK(TEMP_FAILURE_RETRY(getrandom(bytes.data(), bytes.size(), 0)) == std::ssize(bytes));
  return seed;
}

}  // namespace

Drbg::Context Drbg::make_context(const char* algorithm, EVP_RAND_CTX* parent) {
  const auto method = owned<EVP_RAND_free>(EVP_RAND_fetch(nullptr, algorithm, nullptr));
  return owned<EVP_RAND_CTX_free>(EVP_RAND_CTX_new(method.get(), parent));
}

Drbg::Drbg(EVP_RAND_CTX* parent, ByteView personalization)
    : context_{make_context("CTR-DRBG", parent)} {
  std::string cipher = "AES-256-CTR";
  int use_derivation = 1;
  const std::array settings{
      OSSL_PARAM_construct_utf8_string(OSSL_DRBG_PARAM_CIPHER, cipher.data(), 0),
      OSSL_PARAM_construct_int(OSSL_DRBG_PARAM_USE_DF, &use_derivation),
      OSSL_PARAM_construct_end()};
  QEEP_CHECK(EVP_RAND_instantiate(context_.get(), kStrength, 0, personalization.data(),
                                  personalization.size(), settings.data()) == 1);
}

Drbg::Drbg() : Drbg{nullptr, from_kernel().expose()} {}

void Drbg::reseed(ByteView seed) noexcept {
  const KernelSeed fresh = from_kernel();
  QEEP_CHECK(EVP_RAND_reseed(context_.get(), 0, fresh.expose().data(), fresh.expose().size(),
                             seed.data(), seed.size()) == 1);
}

void Drbg::generate(MutableBytes out) noexcept {
  QEEP_CHECK(EVP_RAND_generate(context_.get(), out.data(), out.size(), kStrength, 0, nullptr, 0) ==
             1);
}

// NIST CAVP, CTR_DRBG without reseeding, AES-256 with the derivation function, COUNT = 0.
Status Drbg::self_test() {
  Bytes entropy =
      QEEP_TRY(from_hex("36401940fa8b1fba91a1661f211d78a0b9389a74e5bccfece8d766af1a6d3b14"));
  Bytes nonce = QEEP_TRY(from_hex("496f25b0f1301b4f501be30380a137eb"));
  constexpr std::string_view kExpected =
      "5862eb38bd558dd978a696e6df164782ddd887e7e9a6c9f3f1fbafb78941b535"
      "a64912dfd224c6dc7454e5250b3d97165e16260c2faf1cc7735cb75fb4f07e1d";

  unsigned strength = kStrength;
  const std::array fixed{
      OSSL_PARAM_construct_uint(OSSL_RAND_PARAM_STRENGTH, &strength),
      OSSL_PARAM_construct_octet_string(OSSL_RAND_PARAM_TEST_ENTROPY, entropy.data(),
                                        entropy.size()),
      OSSL_PARAM_construct_octet_string(OSSL_RAND_PARAM_TEST_NONCE, nonce.data(), nonce.size()),
      OSSL_PARAM_construct_end()};
  const Context source = make_context("TEST-RAND", nullptr);
  QEEP_CHECK(EVP_RAND_instantiate(source.get(), kStrength, 0, nullptr, 0, fixed.data()) == 1);

  Drbg drbg{source.get(), bytes_of("")};  // A null string would select OpenSSL's own.
  std::array<std::uint8_t, 64> out{};
  drbg.generate(out);
  drbg.generate(out);
  if (to_hex(out) == kExpected) return Ok{};
  return unavailable("the CTR_DRBG self-test gave a wrong answer; reinstall OpenSSL");
}

}  // namespace qeep
