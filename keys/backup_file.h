// The encrypted envelope of `qeep key backup`. docs/keys.md gives the layout.
//
// The closing checksum has no key and protects nothing. It tells damage from a wrong passphrase,
// before anyone is asked for one.
#pragma once

#include "base/bytes.h"
#include "base/secret_bytes.h"

namespace qeep {

inline constexpr std::string_view kBackupMagic = "qeep-backup ";

// Of Argon2id. The default is what libsodium calls moderate.
struct PassphraseCost {
  std::uint32_t passes = 3;
  std::uint32_t memory_kib = 256 * 1024;
};

// The parts of a file that is whole, and whose cost is within the limits. None is authentic yet.
struct SealedBackup {
  ByteView header;
  PassphraseCost cost;
  ByteView salt;
  ByteView nonce;
  ByteView ciphertext;
};

Result<Bytes> seal_backup(ByteView content, ByteView passphrase, PassphraseCost cost = {});
Result<SealedBackup> parse_backup(ByteView file);
Result<SecretBytes> open_backup(const SealedBackup& sealed, ByteView passphrase);

}  // namespace qeep
