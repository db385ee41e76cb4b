#include "keys/seed_marks.h"

#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "vrfd/hash.h"

namespace qeep {
namespace {

bool is_mark_hash(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_type_name(std::string_view text) {
  return !text.empty() && text.size() <= 64 &&
         std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

}  // namespace

SeedMark SeedMark::of(const KeyRecord& record) {
  // An ML-KEM key pair follows from the first half of its seed, which could serve another type.
  const ByteView seed = ByteView{record.seed}.first(kVrfSeedSize);
  return {to_hex(blake2b(bytes_of("qeep seed mark"), seed)), std::string{record.type->name}};
}

Result<std::string> SeedMarks::read_type(const std::string& hash) const {
  const SecretBytes content = QEEP_TRY(in_state(read_file(path_of(hash), kKiB)));
  const std::string_view line = text_of(content);
  const std::string_view type = line.substr(0, line.size() - 1);
  if (line.ends_with('\n') && is_type_name(type)) return std::string{type};
  return unavailable(
      "{}: this file, which records the key type that a seed was used as, is damaged; remove it, "
      "and restore it from a backup",
      printable(path_of(hash)));
}

Result<bool> SeedMarks::contains(const SeedMark& mark) const {
  if (!is_mark_hash(mark.hash) || !is_type_name(mark.type)) {
    return bad_input(
        "a seed's mark must be 64 hex digits in lower case, with the name of a key type");
  }
  if (access(path_of(mark.hash).c_str(), F_OK) != 0 && errno == ENOENT) return false;
  const std::string found = QEEP_TRY(read_type(mark.hash));
  if (found == mark.type) return true;
  return bad_input(
      "this seed has served as type {}, and using one seed as two types can reveal the key; use "
      "another seed for {}",
      found, mark.type);
}

Status SeedMarks::bind(const SeedMark& mark) {
  const std::scoped_lock lock{binding_};
  if (QEEP_TRY(contains(mark))) return Ok{};
  return in_state(replace_file(path_of(mark.hash), bytes_of(mark.type + '\n'), 0600));
}

Result<SeedMarks::Listing> SeedMarks::list() const {
  Listing marks;
  std::error_code error;
  for (std::filesystem::directory_iterator file{folder_, error}; !error && file != end(file);
       file.increment(error)) {
    const std::string hash = file->path().filename();
    if (is_mark_hash(hash)) marks.emplace(hash, read_type(hash));
  }
  if (!error) return marks;
  return unavailable("{}: cannot list the folder: {}; check its owner and mode", printable(folder_),
                     error.message());
}

}  // namespace qeep
