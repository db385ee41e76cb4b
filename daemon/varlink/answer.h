#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"

namespace qeep::varlink {

using Json = nlohmann::ordered_json;

// One whole reply, with its NUL. Any thread may make one.
class Answer {
 public:
  static Answer success(const Json& parameters);
  // For hot paths: `parameters` is already the text of a JSON object.
  static Answer success_text(std::string_view parameters);
  static Answer failure(std::string_view error, const Json& parameters);

  // `reason` is our addition to the standard errors, and is left out when empty.
  static Answer invalid_parameter(std::string_view name, std::string_view reason = {});
  static Answer permission_denied(std::string_view reason);
  static Answer limit_exceeded(std::string_view limit, std::size_t maximum,
                               std::string_view reason);
  // An error whose one parameter is `reason`.
  static Answer refusal(std::string_view error, std::string_view reason);
  // The user's share of buffered bytes is used up.
  static Answer over_allowance();

  const std::string& text() const { return text_; }

 private:
  explicit Answer(std::string text) : text_{std::move(text)} { text_ += '\0'; }

  std::string text_;
};

}  // namespace qeep::varlink
