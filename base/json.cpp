#include "base/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace qeep::json {
namespace {

using Tree = nlohmann::json;

const Tree& tree_of(const std::shared_ptr<const void>& node) {
  return *static_cast<const Tree*>(node.get());
}

template <typename T>
bool copy_if_holds(const Tree& tree, T& out) {
  const T* held = tree.get_ptr<const T*>();
  if (held) out = *held;
  return held != nullptr;
}

// With no early exit, since the text may be a secret in hex.
bool needs_no_escapes(std::string_view text) {
  unsigned special = 0;
  for (const unsigned c : bytes_of(text)) {
    special |= static_cast<unsigned>(c - ' ' > '~' - ' ') | static_cast<unsigned>(c == '"') |
               static_cast<unsigned>(c == '\\');
  }
  return special == 0;
}

}  // namespace

std::string_view take_name(std::string_view& names) {
  const std::string_view name = names.substr(0, names.find(','));
  names.remove_prefix(std::min(names.find_first_not_of(", ", name.size()), names.size()));
  return name;
}

void Writer::open(char bracket) {
  put_plain({&bracket, 1});
  needs_comma_ = false;
}

void Writer::close(char bracket) {
  text_ += bracket;
  needs_comma_ = true;
}

void Writer::put_name(std::string_view name) {
  open('"');
  text_.append(name).append("\":");
}

void Writer::put_plain(std::string_view json) {
  if (needs_comma_) text_ += ',';
  text_ += json;
  needs_comma_ = true;
}

void Writer::put_hex(ByteView bytes) {
  open('"');
  text_ += to_hex(bytes);
  close('"');
}

void Writer::put_real(double number) { put_plain(Tree(number).dump()); }

void Writer::put_text(std::string_view text) {
  if (!needs_no_escapes(text)) {
    put_plain(Tree(text).dump(-1, ' ', false, Tree::error_handler_t::replace));
    return;
  }
  open('"');
  text_ += text;
  close('"');
}

std::optional<Value> Value::parse(std::string_view text) {
  // The library prints a tree by recursion, so the depth needs a limit.
  constexpr int kDeepest = 64;
  bool too_deep = false;
  const auto watch_depth = [&](int depth, Tree::parse_event_t /*event*/, Tree& /*value*/) {
    too_deep |= depth > kDeepest;
    return !too_deep;
  };
  const auto tree = std::make_shared<Tree>(Tree::parse(text, watch_depth, false));
  if (too_deep || tree->is_discarded()) return std::nullopt;
  return Value{tree};
}

bool Value::is_null() const { return tree_of(node_).is_null(); }
bool Value::is_object() const { return tree_of(node_).is_object(); }

Value Value::member(std::string_view name) const {
  static const Tree absent;
  const auto found = tree_of(node_).find(name);
  return Value{{node_, found == tree_of(node_).end() ? &absent : &*found}};
}

std::optional<std::vector<Value>> Value::items() const {
  if (!tree_of(node_).is_array()) return std::nullopt;
  std::vector<Value> items;
  for (const Tree& item : tree_of(node_)) items.push_back(Value{{node_, &item}});
  return items;
}

bool Value::get(bool& out) const { return copy_if_holds(tree_of(node_), out); }
bool Value::get(std::uint64_t& out) const { return copy_if_holds(tree_of(node_), out); }
bool Value::get(std::string& out) const { return copy_if_holds(tree_of(node_), out); }

bool Value::get(std::int64_t& out) const {
  std::uint64_t positive = 0;
  if (!get(positive)) return copy_if_holds(tree_of(node_), out);
  out = static_cast<std::int64_t>(positive);
  return out >= 0;
}

bool Value::get(double& out) const {
  if (tree_of(node_).is_number()) out = tree_of(node_).get<double>();
  return tree_of(node_).is_number();
}

bool Value::get(Bytes& out) const {
  const auto* hex = tree_of(node_).get_ptr<const std::string*>();
  out.resize(hex ? hex->size() / 2 : 0);
  return hex != nullptr && from_hex(*hex, out);
}

bool Value::get(SecretBytes& out) const {
  const auto* hex = tree_of(node_).get_ptr<const std::string*>();
  out = SecretBytes{hex ? hex->size() / 2 : 0};
  return hex != nullptr && from_hex(*hex, out);
}

bool Value::get(Object& out) const {
  if (is_object()) out.text = tree_of(node_).dump();
  return is_object();
}

std::size_t Reader::index_among(const Value& from, std::span<const std::string_view> names) {
  std::string name;
  return from.get(name) ? std::ranges::find(names, name) - names.begin() : names.size();
}

bool Reader::blame(std::string_view field) {
  if (misfit_.empty()) misfit_ = field;
  return false;
}

Error Reader::misfit() const {
  if (misfit_.empty()) return unavailable("it is not a JSON object");
  return unavailable("its field '{}' is missing or impossible", misfit_);
}

}  // namespace qeep::json
