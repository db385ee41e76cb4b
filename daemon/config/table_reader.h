#pragma once

#include <toml++/toml.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"

namespace qeep {

// Reads one TOML table, with errors that give the file and the line.
class TableReader {
 public:
  TableReader(const toml::table& table, const std::string& file) : table_{table}, file_{file} {}

  // Refuses any other key, and suggests the nearest.
  Status allow_only(std::span<const std::string_view> keys) const;
  const toml::node* find(std::string_view key) const { return table_.get(key); }

  // Each gives nothing for an absent key.
  Result<std::optional<std::string>> text(std::string_view key) const;
  Result<std::optional<std::vector<std::string>>> texts(std::string_view key) const;
  Result<std::optional<std::string>> path(std::string_view key) const;
  // A systemd credential of the file's name wins, since the service's user cannot read root's
  // file. Without the key, the one called `usual_name` is taken.
  Result<std::optional<std::string>> secret_path(std::string_view key,
                                                 const char* usual_name = nullptr) const;
  Result<std::optional<TableReader>> table(std::string_view key) const;
  Result<std::optional<bool>> flag(std::string_view key) const;
  Result<std::optional<std::int64_t>> integer(std::string_view key, std::int64_t least,
                                              std::int64_t most) const;

  // "FILE:LINE" of the key, or of the table where the key is absent.
  std::string place(std::string_view key = {}) const;
  const std::string& file() const { return file_; }

 private:
  const toml::table& table_;
  const std::string& file_;
};

}  // namespace qeep
