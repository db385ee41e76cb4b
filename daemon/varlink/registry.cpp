#include "daemon/varlink/registry.h"

#include <algorithm>

#include "base/version.h"
#include "protocol/descriptions.h"
#include "protocol/service.h"

namespace qeep::varlink {
namespace {

using protocol::ErrorCode;
using protocol::ErrorParameters;

std::string interface_of(const std::string& method) { return method.substr(0, method.rfind('.')); }

protocol::Refusal interface_not_found(const std::string& name) {
  return refusal(ErrorCode::kInterfaceNotFound, ErrorParameters{.interface = name});
}

}  // namespace

Registry::Registry(const Access& access) : access_{access} {
  using protocol::GetInfo;
  using Describe = protocol::GetInterfaceDescription;
  add<GetInfo>([this](GetInfo /*none*/, Call& /*call*/) {
    return GetInfo::Reply{"The qeep authors", "qeep", std::string{version()}, "man:qeepd(8)",
                          interfaces()};
  });
  add<Describe>([this](const Describe& asked, Call& /*call*/) -> Outcome<Describe::Reply> {
    for (const auto& [name, text] : protocol::descriptions()) {
      if (name == asked.interface && std::ranges::count(interfaces(), name) != 0) {
        return Describe::Reply{std::string{text}};
      }
    }
    return interface_not_found(asked.interface);
  });
}

void Registry::add_row(std::string_view method, Row row) {
  QEEP_CHECK(rows_.emplace(method, std::move(row)).second);
}

void Registry::add_refused(std::string_view method, const protocol::Refusal& refusal) {
  add_row(method, {[answer = Answer{refusal}](Connection&, Request&) { return answer; }});
}

std::vector<std::string> Registry::interfaces() const {
  std::vector<std::string> names;
  for (const auto& [method, row] : rows_) {
    if (names.empty() || names.back() != interface_of(method)) {
      names.push_back(interface_of(method));
    }
  }
  return names;
}

protocol::Served<const Registry::Row*> Registry::find(const Request& request) const {
  const auto found = rows_.find(request.method);
  if (found == rows_.end()) {
    const std::string interface = interface_of(request.method);
    if (std::ranges::count(interfaces(), interface) == 0) return interface_not_found(interface);
    return refusal(ErrorCode::kMethodNotFound, ErrorParameters{.method = request.method});
  }
  const Row& row = found->second;
  if (row.upgrades == request.upgrade) return &row;
  if (row.upgrades) return refusal(ErrorCode::kExpectedUpgrade, ErrorParameters{});
  return protocol::invalid_parameter(
      "upgrade", "this method does not switch protocols; call it without upgrade");
}

void Registry::dispatch(Connection& connection, Request request) const {
  const auto row = find(request);
  const std::optional<Answer> answer =
      row ? (*row)->serve(connection, request) : Answer{row.error()};
  if (answer && !request.oneway) connection.reply().append(bytes_of(answer->text()));
}

}  // namespace qeep::varlink
