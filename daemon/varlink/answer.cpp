#include "daemon/varlink/answer.h"

#include <nlohmann/json.hpp>

#include "daemon/server/allowances.h"

namespace qeep::varlink {
namespace {

// File names, and so reasons, need not be UTF-8.
std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

Answer Answer::success(const Json& parameters) { return success_text(to_text(parameters)); }

Answer Answer::success_text(std::string_view parameters) {
  constexpr std::string_view kOpening = R"({"parameters":)";
  std::string text;
  text.reserve(kOpening.size() + parameters.size() + 2);
  text.append(kOpening).append(parameters) += '}';
  return Answer{std::move(text)};
}

Answer Answer::failure(std::string_view error, const Json& parameters) {
  return Answer{to_text({{"error", error}, {"parameters", parameters}})};
}

Answer Answer::invalid_parameter(std::string_view name, std::string_view reason) {
  Json parameters{{"parameter", name}};
  if (!reason.empty()) parameters["reason"] = reason;
  return failure("org.varlink.service.InvalidParameter", parameters);
}

Answer Answer::refusal(std::string_view error, std::string_view reason) {
  return failure(error, {{"reason", reason}});
}

Answer Answer::permission_denied(std::string_view reason) {
  return refusal("org.varlink.service.PermissionDenied", reason);
}

Answer Answer::limit_exceeded(std::string_view limit, std::size_t maximum,
                              std::string_view reason) {
  return failure("io.qeep.Entropy.LimitExceeded",
                 {{"limit", limit}, {"maximum", maximum}, {"reason", reason}});
}

Answer Answer::over_allowance() {
  return limit_exceeded("buffered_bytes", Allowances::kBytesPerUser,
                        "this user's connections hold their share of buffered bytes; read the "
                        "waiting replies, then ask again");
}

}  // namespace qeep::varlink
