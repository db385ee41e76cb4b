#include "cli/overwrite.h"

#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "keys/backup_file.h"
#include "keys/key_file.h"
#include "keys/key_use.h"

namespace qeep::cli {
namespace {

// Enough for any key file.
Result<SecretBytes> read_start(const std::string& path) {
  const Fd file = QEEP_TRY(open_input(path));
  SecretBytes start{64 * kKiB};
  start.drop_back(start.size() - QEEP_TRY(read_some(file.get(), start)));
  return start;
}

bool may_hold_secret(const std::string& path) {
  const Result<SecretBytes> start = read_start(path);
  struct stat info{};
  if (!start || stat(path.c_str(), &info) != 0) return true;
  const std::string_view text = text_of(*start);
  if (text.starts_with(kBackupMagic) || text.starts_with("qeep-key ")) return true;
  for (const char* sign : {"PRIVATE KEY-----", "SigningKey", "\"seed\":"}) {
    if (text.find(sign) != std::string_view::npos) return true;
  }
  // Only its mode tells a bare seed or shared secret from a public key. We write those as 0644.
  return (info.st_mode & 077) == 0 && (text.size() == kSharedSecretSize || parse_hex_file(*start));
}

}  // namespace

bool has_content(const std::optional<std::string>& path) {
  struct stat info{};
  return path && *path != "-" && stat(path->c_str(), &info) == 0 && S_ISREG(info.st_mode) &&
         info.st_size > 0;
}

void OverwriteOption::declare(Command command) {
  command.flag("--force", force, "Replace an output file even if a secret may be lost with it");
}

Status OverwriteOption::check_for_secret(const std::optional<std::string>& path,
                                         const std::function<bool(ByteView)>& may_replace) const {
  if (force || !has_content(path)) return Ok{};
  if (may_replace) {
    const Result<SecretBytes> start = read_start(*path);
    if (start && may_replace(*start)) return Ok{};
  }
  return bad_input(
      "{}: the file exists, and may hold another secret; name a new file, or add --force to "
      "replace it",
      printable(*path));
}

Status OverwriteOption::check_for_public(const std::optional<std::string>& path) const {
  if (force || !has_content(path) || !may_hold_secret(*path)) return Ok{};
  return bad_input(
      "{}: the file seems to hold a secret; name another file, or add --force to replace it",
      printable(*path));
}

}  // namespace qeep::cli
