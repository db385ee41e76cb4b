#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace qeep::varlink {

inline constexpr std::size_t kMaxDepth = 32;

// Of all of a request's lists together.
inline constexpr std::size_t kMaxListItems = 4096;

// No method takes an object, a fraction or a list of lists, so such a value is only noted, never
// built.
struct OtherValue {};
using ListItem = std::variant<bool, std::int64_t, std::string, OtherValue>;
using List = std::vector<ListItem>;
using Value = std::variant<std::nullptr_t, bool, std::int64_t, std::string, List, OtherValue>;

struct Parameter {
  std::string name;
  Value value;
};

struct Request {
  std::string method;
  std::vector<Parameter> parameters;
  bool oneway = false;
  bool more = false;
  bool upgrade = false;

  // Null when the parameter is absent or null.
  const Value* find(std::string_view name) const;
  Value* find(std::string_view name) { return const_cast<Value*>(std::as_const(*this).find(name)); }
};

enum class Malformed : std::uint8_t { kSyntax, kTooDeep };

// `message` comes without its NUL.
std::variant<Request, Malformed> parse_request(std::string_view message);

}  // namespace qeep::varlink
