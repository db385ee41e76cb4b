// What is read of a backup before it is known to be authentic.
#include <algorithm>

#include "keys/backup_file.h"
#include "tests/fuzz/fuzz.h"
#include "vrfd/hash.h"

namespace qeep::fuzz {
namespace {

constexpr std::string_view kBackedUp = R"({"keys":[],"marks":[],"left_out":[]})";

// No mutation would keep the checksum right, so it is added here.
void check_backup(Input input) {
  Bytes file = copy_of(bytes_of(input.rest()));
  QEEP_CHECK(!accepted(parse_backup(file)));
  const auto checksum = blake2b(file);
  file.insert(file.end(), checksum.begin(), checksum.end());
  const Result<SealedBackup> sealed = parse_backup(file);
  if (!accepted(sealed)) return;
  QEEP_CHECK(sealed->cost.passes <= 16 && sealed->cost.memory_kib * kKiB <= 1024 * kMiB);
  QEEP_CHECK(sealed->header.size() + sealed->ciphertext.size() == input.rest().size());
  if (sealed->cost.memory_kib > 64) return;  // Too slow to fuzz.
  const Result<SecretBytes> content = open_backup(*sealed, bytes_of("word"));
  QEEP_CHECK(!accepted(content) || text_of(*content) == kBackedUp);
}

Texts backup_seeds() {
  const Bytes file = *seal_backup(bytes_of(kBackedUp), bytes_of("word"), {1, 8});
  return {std::string{text_of(file).substr(0, file.size() - 32)}};
}

const Parser kBackup{"keys", check_backup, backup_seeds, "qeep-backup", 2000};

}  // namespace
}  // namespace qeep::fuzz
