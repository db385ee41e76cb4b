#include "daemon/config/table_reader.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"

namespace qeep {

std::string TableReader::place(std::string_view key) const {
  const toml::node* node = find(key);
  return fmt::format("{}:{}", file_, (node ? node : &table_)->source().begin.line);
}

Status TableReader::allow_only(std::span<const std::string_view> keys) const {
  for (const auto& [key, value] : table_) {
    if (std::ranges::count(keys, key.str()) > 0) continue;
    return bad_input("{}: unknown key '{}'; did you mean '{}'?", place(key), printable(key),
                     nearest(key, keys));
  }
  return Ok{};
}

Result<std::optional<std::string>> TableReader::text(std::string_view key) const {
  if (find(key) == nullptr) return std::nullopt;
  auto value = find(key)->value_exact<std::string>();
  if (value && !value->empty() && value->find('\0') == std::string::npos) return value;
  return bad_input("{}: {} must be some text in quotes", place(key), key);
}

Result<std::optional<std::string>> TableReader::path(std::string_view key) const {
  const auto value = QEEP_TRY(text(key));
  if (!value) return std::nullopt;
  if (value->starts_with('~')) {
    return bad_input("{}: '~' is not expanded; write the whole path", place(key));
  }
  return std::filesystem::absolute(std::filesystem::path{file_}.parent_path() / *value).string();
}

Result<std::optional<bool>> TableReader::flag(std::string_view key) const {
  if (find(key) == nullptr) return std::nullopt;
  if (const auto value = find(key)->value_exact<bool>()) return value;
  return bad_input("{}: {} must be true or false, without quotes", place(key), key);
}

Result<std::optional<std::int64_t>> TableReader::integer(std::string_view key, std::int64_t least,
                                                         std::int64_t most) const {
  if (find(key) == nullptr) return std::nullopt;
  const auto value = find(key)->value_exact<std::int64_t>();
  if (value && *value >= least && *value <= most) return value;
  return bad_input("{}: {} must be a whole number from {} to {}, without quotes", place(key), key,
                   least, most);
}

}  // namespace qeep
