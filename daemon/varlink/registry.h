#pragma once

#include <functional>
#include <map>

#include "daemon/varlink/call.h"

namespace qeep::varlink {

using Handler = std::function<void(Call&)>;
using Handlers = std::map<std::string, Handler, std::less<>>;

// The interfaces that the socket serves, org.varlink.service among them. A call's parameters are
// checked against the same description that clients read, so the two cannot drift apart.
class Registry {
 public:
  Registry();
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;

  // Each method of `description` has its handler. Only those in `upgrading` take "upgrade".
  void add(std::string_view description, Handlers handlers,
           const std::vector<std::string>& upgrading = {});
  void dispatch(Connection& connection, const Request& request) const;

 private:
  struct Field {
    std::string name;
    std::size_t alternative;  // Of Value.
    bool optional;
  };
  struct Method {
    std::vector<Field> fields;
    Handler handler;
    bool upgrades;
  };

  static std::vector<Field> parse_fields(const std::string& list);
  static std::optional<Answer> check(const Method& method, const Request& request);
  Answer not_found(const std::string& method) const;
  void get_info(Call& call) const;
  void get_description(Call& call) const;

  std::map<std::string, std::string, std::less<>> descriptions_;
  std::map<std::string, Method, std::less<>> methods_;
};

}  // namespace qeep::varlink
