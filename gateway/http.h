// Requests and replies, as the pages see them.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/result.h"

namespace qeep::gateway {

struct Request {
  std::string method;
  std::string path;  // Without the query.
  std::string key;   // From whichever header held it.
  std::string body;
  bool keeps_connection = false;
};

struct Reply {
  int status = 200;
  std::string_view type;
  std::shared_ptr<const std::string> body;  // Many connections may be sending one.
  std::string_view caching = "no-store";
  std::string_view headers;  // Whole lines, and always our own text.
  bool closes = false;
};

inline constexpr std::string_view kJson = "application/json";
inline constexpr std::string_view kPlainText = "text/plain; charset=utf-8";
inline constexpr std::string_view kHtml = "text/html; charset=utf-8";

Reply reply_of(std::string_view type, std::string body);
// Its body is {"message": ...}.
Reply refusal(int status, std::string message, std::string_view headers = "");
// The status line and the headers.
std::string head_of(const Reply& reply, std::int64_t unix_seconds);

// The value of `name` in a form's body, or nothing.
std::optional<std::string> form_value(std::string_view form, std::string_view name);

}  // namespace qeep::gateway
