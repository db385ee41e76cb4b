#include "keys/backup_file.h"

#include <sodium.h>

#include "base/text.h"
#include "vrfd/hash.h"

namespace qeep {
namespace {

constexpr std::string_view kBackupFirstLine = "qeep-backup 1\n";
constexpr std::size_t kCostAt = kBackupFirstLine.size();
constexpr std::size_t kSaltAt = kCostAt + 8;
constexpr std::size_t kNonceAt = kSaltAt + crypto_pwhash_argon2id_SALTBYTES;
constexpr std::size_t kCiphertextAt = kNonceAt + crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr std::size_t kBackupTagSize = crypto_aead_xchacha20poly1305_ietf_ABYTES;
constexpr std::size_t kBackupChecksumSize = 32;

// A file states its own cost, which is paid before the file is known to be authentic.
constexpr PassphraseCost kLeastCost{1, 8};
constexpr PassphraseCost kMostCost{16, 1024 * 1024};

using BackupKey = Secret<crypto_aead_xchacha20poly1305_ietf_KEYBYTES>;

void append_number(Bytes& out, std::uint32_t number) {
  for (int shift = 0; shift < 32; shift += 8) {
    out.push_back(static_cast<std::uint8_t>(number >> shift));
  }
}

std::uint32_t number_at(ByteView file, std::size_t at) {
  std::uint32_t number = 0;
  for (std::size_t i = 0; i < 4; ++i) number |= std::uint32_t{file[at + i]} << 8 * i;
  return number;
}

Status check_cost(PassphraseCost cost) {
  if (cost.passes >= kLeastCost.passes && cost.passes <= kMostCost.passes &&
      cost.memory_kib >= kLeastCost.memory_kib && cost.memory_kib <= kMostCost.memory_kib) {
    return Ok{};
  }
  return bad_input(
      "the backup's passphrase hash asks for {} passes over {} of memory, outside the limits of {} "
      "to {} passes and {} to {}; qeep did not write this file, so use another copy",
      cost.passes, format_size(cost.memory_kib * kKiB), kLeastCost.passes, kMostCost.passes,
      format_size(kLeastCost.memory_kib * kKiB), format_size(kMostCost.memory_kib * kKiB));
}

Result<BackupKey> derive_backup_key(ByteView passphrase, ByteView salt, PassphraseCost cost) {
  BackupKey key;
  const auto* letters = reinterpret_cast<const char*>(passphrase.data());
  if (crypto_pwhash(key.expose().data(), key.expose().size(), letters, passphrase.size(),
                    salt.data(), cost.passes, cost.memory_kib * kKiB,
                    crypto_pwhash_ALG_ARGON2ID13) == 0) {
    return key;
  }
  return unavailable(
      "hashing the passphrase needs {} of memory; free some memory, or raise this process's memory "
      "limit",
      format_size(cost.memory_kib * kKiB));
}

}  // namespace

Result<Bytes> seal_backup(ByteView content, ByteView passphrase, PassphraseCost cost) {
  QEEP_CHECK(check_cost(cost).ok());
  Bytes file = copy_of(bytes_of(kBackupFirstLine));
  append_number(file, cost.passes);
  append_number(file, cost.memory_kib);
  file.resize(kCiphertextAt + content.size() + kBackupTagSize);
  randombytes_buf(&file[kSaltAt], kCiphertextAt - kSaltAt);

  const ByteView salt = ByteView{file}.first(kNonceAt).subspan(kSaltAt);
  const BackupKey key = QEEP_TRY(derive_backup_key(passphrase, salt, cost));
  crypto_aead_xchacha20poly1305_ietf_encrypt(&file[kCiphertextAt], nullptr, content.data(),
                                             content.size(), file.data(), kCiphertextAt, nullptr,
                                             &file[kNonceAt], key.expose().data());
  const auto checksum = blake2b(file);
  file.insert(file.end(), checksum.begin(), checksum.end());
  return file;
}

Result<SealedBackup> parse_backup(ByteView file) {
  if (!text_of(file).starts_with(kBackupMagic)) {
    return bad_input(
        "the file does not begin as a backup does; give a file from `qeep key backup`, or use "
        "`qeep key import` for a key file");
  }
  const ByteView body = file.first(file.size() - std::min(file.size(), kBackupChecksumSize));
  if (body.size() < kCiphertextAt + kBackupTagSize ||
      !std::ranges::equal(blake2b(body), file.subspan(body.size()))) {
    return bad_input("the backup is damaged or cut short; copy it again as binary, or use another");
  }
  if (!text_of(file).starts_with(kBackupFirstLine)) {
    return bad_input("a newer qeep wrote this backup; upgrade qeep to restore it");
  }
  const PassphraseCost cost{number_at(file, kCostAt), number_at(file, kCostAt + 4)};
  QEEP_TRY(check_cost(cost));
  const ByteView header = body.first(kCiphertextAt);
  return SealedBackup{header, cost, header.first(kNonceAt).subspan(kSaltAt),
                      header.subspan(kNonceAt), body.subspan(kCiphertextAt)};
}

Result<SecretBytes> open_backup(const SealedBackup& sealed, ByteView passphrase) {
  const BackupKey key = QEEP_TRY(derive_backup_key(passphrase, sealed.salt, sealed.cost));
  SecretBytes content{sealed.ciphertext.size() - kBackupTagSize};
  if (crypto_aead_xchacha20poly1305_ietf_decrypt(content.data(), nullptr, nullptr,
                                                 sealed.ciphertext.data(), sealed.ciphertext.size(),
                                                 sealed.header.data(), sealed.header.size(),
                                                 sealed.nonce.data(), key.expose().data()) == 0) {
    return content;
  }
  return bad_input(
      "the passphrase is wrong, or someone has altered the backup; check the passphrase, in which "
      "letter case and the encoding of accents count");
}

}  // namespace qeep
