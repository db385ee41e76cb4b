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

Result<std::optional<std::vector<std::string>>> TableReader::texts(std::string_view key) const {
  if (find(key) == nullptr) return std::nullopt;
  const toml::array* list = find(key)->as_array();
  if (list == nullptr || !(list->empty() || list->is_homogeneous<std::string>())) {
    return bad_input(R"({}: {} must be a list of texts, as in ["a", "b"])", place(key), key);
  }
  std::vector<std::string> values;
  for (const toml::node& item : *list) values.push_back(item.ref<std::string>());
  return values;
}

Result<std::optional<std::string>> TableReader::path(std::string_view key) const {
  const auto value = QEEP_TRY(text(key));
  if (!value) return std::nullopt;
  if (value->starts_with('~')) {
    return bad_input("{}: '~' is not expanded; write the whole path", place(key));
  }
  return std::filesystem::absolute(std::filesystem::path{file_}.parent_path() / *value).string();
}

Result<std::optional<std::string>> TableReader::secret_path(std::string_view key,
                                                            const char* usual_name) const {
  std::optional<std::string> file = QEEP_TRY(path(key));
  const char* folder = secure_getenv("CREDENTIALS_DIRECTORY");
  if (folder == nullptr || (!file && usual_name == nullptr)) return file;
  const std::string credential =
      folder / std::filesystem::path{file ? *file : usual_name}.filename();
  // The service's stand-in for an absent key is one line end.
  std::error_code absent;
  return std::filesystem::file_size(credential, absent) > 1 && !absent ? credential : file;
}

Result<std::optional<TableReader>> TableReader::table(std::string_view key) const {
  if (find(key) == nullptr) return std::nullopt;
  if (const toml::table* inner = find(key)->as_table()) return TableReader{*inner, file_};
  return bad_input("{0}: {1} is a table; write the line [{1}]", place(key), key);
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
