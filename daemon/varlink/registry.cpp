#include "daemon/varlink/registry.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/version.h"

namespace qeep::varlink {
namespace {

constexpr std::string_view kServiceDescription = R"(# What every Varlink service offers.
interface org.varlink.service

# Names this service and its interfaces.
method GetInfo() -> (
  vendor: string,
  product: string,
  version: string,
  url: string,
  interfaces: []string
)

method GetInterfaceDescription(interface: string) -> (description: string)

error InterfaceNotFound (interface: string)
error MethodNotFound (method: string)
error MethodNotImplemented (method: string)
error InvalidParameter (parameter: string, reason: ?string)
error PermissionDenied (reason: ?string)
error ExpectedMore ()
error ExpectedUpgrade ()
)";

std::string without_comments(std::string_view description) {
  std::istringstream lines{std::string{description}};
  std::string text;
  for (std::string line; std::getline(lines, line);) text += '\n' + line.substr(0, line.find('#'));
  return text + '\n';
}

// The text from just after `opening`, searched from `place`, up to `closing`. Moves `place` on.
std::optional<std::string> between(const std::string& text, std::size_t& place,
                                   std::string_view opening, char closing) {
  const std::size_t found = text.find(opening, place);
  if (found == std::string::npos) return std::nullopt;
  const std::size_t start = found + opening.size();
  place = text.find(closing, start);
  return text.substr(start, place - start);
}

}  // namespace

Registry::Registry() {
  add(kServiceDescription,
      {{"GetInfo", [this](Call& call) { get_info(call); }},
       {"GetInterfaceDescription", [this](Call& call) { get_description(call); }}});
}

std::vector<Registry::Field> Registry::parse_fields(const std::string& list) {
  const std::map<std::string, Value> kinds{
      {"bool", false}, {"int", std::int64_t{}}, {"string", std::string{}}};
  std::string words = list;
  std::ranges::replace_if(words, [](char c) { return c == ':' || c == ','; }, ' ');
  std::istringstream stream{words};
  std::vector<Field> fields;
  for (std::string name, type; stream >> name >> type;) {
    const bool optional = type.starts_with('?');
    const auto kind = kinds.find(type.substr(optional ? 1 : 0));
    QEEP_CHECK(kind != kinds.end());
    fields.push_back({name, kind->second.index(), optional});
  }
  return fields;
}

void Registry::add(std::string_view description, Handlers handlers,
                   const std::vector<std::string>& upgrading) {
  const std::string text = without_comments(description);
  std::size_t place = 0;
  const std::string interface = between(text, place, "\ninterface ", '\n').value();
  descriptions_.emplace(interface, description);
  while (const auto name = between(text, place, "\nmethod ", '(')) {
    auto handler = handlers.extract(*name);
    QEEP_CHECK(!handler.empty());
    methods_.emplace(interface + '.' + *name,
                     Method{parse_fields(between(text, place, "(", ')').value()),
                            std::move(handler.mapped()), std::ranges::count(upgrading, *name) > 0});
  }
  QEEP_CHECK(handlers.empty());
}

std::optional<Answer> Registry::check(const Method& method, const Request& request) {
  if (method.upgrades && !request.upgrade) {
    return Answer::failure("org.varlink.service.ExpectedUpgrade", Json::object());
  }
  if (request.upgrade && !method.upgrades) {
    return Answer::invalid_parameter("upgrade", "this method does not switch protocols");
  }
  for (const Parameter& given : request.parameters) {
    if (std::ranges::count(method.fields, given.name, &Field::name) == 0 ||
        std::ranges::count(request.parameters, given.name, &Parameter::name) > 1) {
      return Answer::invalid_parameter(given.name);
    }
  }
  for (const Field& field : method.fields) {
    const Value* value = request.find(field.name);
    if (value ? value->index() != field.alternative : !field.optional) {
      return Answer::invalid_parameter(field.name);
    }
  }
  return std::nullopt;
}

Answer Registry::not_found(const std::string& method) const {
  const std::string interface = method.substr(0, method.rfind('.'));
  if (descriptions_.contains(interface)) {
    return Answer::failure("org.varlink.service.MethodNotFound", {{"method", method}});
  }
  return Answer::failure("org.varlink.service.InterfaceNotFound", {{"interface", interface}});
}

void Registry::dispatch(Connection& connection, const Request& request) const {
  Call call{connection, request};
  const auto method = methods_.find(request.method);
  if (method == methods_.end()) {
    call.answer(not_found(request.method));
  } else if (const auto complaint = check(method->second, request)) {
    call.answer(*complaint);
  } else {
    method->second.handler(call);
  }
}

void Registry::get_info(Call& call) const {
  Json interfaces = Json::array();
  for (const auto& [name, description] : descriptions_) interfaces.push_back(name);
  call.answer(Answer::success({{"vendor", "The qeep authors"},
                               {"product", "qeep"},
                               {"version", version()},
                               {"url", "man:qeepd(8)"},
                               {"interfaces", interfaces}}));
}

void Registry::get_description(Call& call) const {
  const auto& interface = call.get<std::string>("interface");
  const auto found = descriptions_.find(interface);
  call.answer(
      found == descriptions_.end()
          ? Answer::failure("org.varlink.service.InterfaceNotFound", {{"interface", interface}})
          : Answer::success({{"description", found->second}}));
}

}  // namespace qeep::varlink
