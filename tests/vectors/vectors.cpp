#include "tests/vectors/vectors.h"

#include <nlohmann/json.hpp>

#include "tests/support/support.h"

namespace qeep::test {

Vectors::Vectors(const std::string& name)
    : Vectors{nlohmann::json::parse(read_bytes(data_path("vrf/" + name))), 0} {}

Vectors::Vectors(const nlohmann::json& value, int /*part*/)
    : value_{std::make_shared<nlohmann::json>(value)} {}

const nlohmann::json& Vectors::at(const std::string& path) const {
  return value_->at(nlohmann::json::json_pointer{path});
}

bool Vectors::has(const std::string& path) const {
  return value_->contains(nlohmann::json::json_pointer{path});
}

std::string Vectors::text(const std::string& path) const {
  return at(path).is_string() ? at(path).get<std::string>() : at(path).dump();
}

Bytes Vectors::bytes(const std::string& path) const { return must(from_hex(text(path))); }

std::uint64_t Vectors::number(const std::string& path) const {
  return at(path).get<std::uint64_t>();
}

std::vector<Vectors> Vectors::list(const std::string& path) const {
  std::vector<Vectors> items;
  for (const nlohmann::json& item : at(path)) items.push_back(Vectors{item, 0});
  EXPECT_FALSE(items.empty()) << path;
  return items;
}

}  // namespace qeep::test
