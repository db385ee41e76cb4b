#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "base/bytes.h"

namespace qeep::test {

// A JSON file under vrf/ in the test data, or a part of one. Paths are JSON pointers.
class Vectors {
 public:
  explicit Vectors(const std::string& name);

  bool has(const std::string& path) const;
  std::string text(const std::string& path) const;  // Of any value but a string, its JSON.
  Bytes bytes(const std::string& path) const;
  std::uint64_t number(const std::string& path) const;
  std::vector<Vectors> list(const std::string& path) const;  // Never empty.

 private:
  explicit Vectors(const nlohmann::json& value, int /*part*/);
  const nlohmann::json& at(const std::string& path) const;

  std::shared_ptr<const nlohmann::json> value_;
};

}  // namespace qeep::test
