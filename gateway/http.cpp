#include "gateway/http.h"

#include <fmt/chrono.h>

#include <boost/beast/http/status.hpp>
#include <charconv>

#include "base/json.h"

namespace qeep::gateway {
namespace {

struct Explanation {
  std::string message;
  QEEP_FIELDS(message)
};

const std::string& date_of(std::int64_t unix_seconds) {
  thread_local std::pair<std::int64_t, std::string> last{-1, ""};
  if (last.first != unix_seconds) {
    last = {unix_seconds, fmt::format("{:%a, %d %b %Y %H:%M:%S} GMT", fmt::gmtime(unix_seconds))};
  }
  return last.second;
}

std::string form_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::uint8_t code = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2) {
      plain += static_cast<char>(code);
      i += 2;
    } else {
      plain += text[i] == '+' ? ' ' : text[i];
    }
  }
  return plain;
}

}  // namespace

Reply reply_of(std::string_view type, std::string body) {
  return {.type = type, .body = std::make_shared<const std::string>(std::move(body))};
}

Reply refusal(int status, std::string message, std::string_view headers) {
  Reply reply = reply_of(kJson, json::encode(Explanation{std::move(message)}) + '\n');
  reply.status = status;
  reply.headers = headers;
  return reply;
}

std::string head_of(const Reply& reply, std::int64_t unix_seconds) {
  namespace http = boost::beast::http;
  const auto reason = http::obsolete_reason(http::int_to_status(reply.status));
  return fmt::format(
      "HTTP/1.1 {} {}\r\nDate: {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n"
      "Cache-Control: {}\r\nX-Content-Type-Options: nosniff\r\nConnection: {}\r\n{}\r\n",
      reply.status, std::string_view{reason.data(), reason.size()}, date_of(unix_seconds),
      reply.type, reply.body->size(), reply.caching, reply.closes ? "close" : "keep-alive",
      reply.headers);
}

std::optional<std::string> form_value(std::string_view form, std::string_view name) {
  while (!form.empty()) {
    const std::string_view pair = form.substr(0, form.find('&'));
    form.remove_prefix(std::min(form.size(), pair.size() + 1));
    if (pair.starts_with(name) && pair.substr(name.size()).starts_with('=')) {
      return form_decoded(pair.substr(name.size() + 1));
    }
  }
  return std::nullopt;
}

}  // namespace qeep::gateway
