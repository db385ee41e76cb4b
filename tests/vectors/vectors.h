#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <ostream>

#include "vrfd/vrf.h"

namespace qeep {

std::ostream& operator<<(std::ostream& out, const Vrf& vrf);

namespace test {

// Each field that this machine has, doing all the work: even a lone request goes through lanes.
std::vector<Vrf> each_back_end();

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

}  // namespace test
}  // namespace qeep
