#pragma once

#include <optional>

#include "base/protocol.h"
#include "daemon/server/connection.h"
#include "daemon/varlink/answer.h"
#include "daemon/varlink/request.h"

namespace qeep::varlink {

// The place of an answer that comes later. It is given once, on the loop's thread.
class LateAnswer {
 public:
  LateAnswer(ReplySlot slot, bool wanted) : slot_{std::move(slot)}, wanted_{wanted} {}

  void give(const Answer& answer) const {
    slot_.fill(wanted_ ? SecretBytes{bytes_of(answer.text())} : SecretBytes{});
  }
  // The client has gone. Any thread may ask.
  bool abandoned() const { return wanted_ && slot_.abandoned(); }

 private:
  ReplySlot slot_;
  bool wanted_;
};

// A request whose parameters match the method's description. Its handler ends with exactly one
// answer() or defer(), and keeps no reference to it.
class Call {
 public:
  Call(Connection& connection, const Request& request)
      : connection_{connection}, request_{request} {}

  const Peer& peer() const { return connection_.peer(); }
  Connection& connection() { return connection_; }
  bool wants_upgrade() const { return request_.upgrade; }

  // T is bool, std::int64_t or std::string, as the description says.
  template <typename T>
  const T& get(std::string_view name) const {
    const T* value = std::get_if<T>(request_.find(name));
    QEEP_CHECK(value != nullptr);
    return *value;
  }
  template <typename T>
  std::optional<T> optional(std::string_view name) const {
    if (request_.find(name) == nullptr) return std::nullopt;
    return get<T>(name);
  }

  // The parameter timeout_ms. Nothing, after answering the call, if it is out of range.
  std::optional<Duration> patience(std::chrono::milliseconds usual) {
    const std::chrono::milliseconds wait{
        optional<std::int64_t>("timeout_ms").value_or(usual.count())};
    if (wait.count() >= 0 && wait <= kLongestWait) return wait;
    answer(Answer::invalid_parameter(
        "timeout_ms", fmt::format("timeout_ms is 0 to {}, which is a day", kLongestWait.count())));
    return std::nullopt;
  }

  void answer(const Answer& answer) {
    if (!request_.oneway) connection_.reply().append(bytes_of(answer.text()));
  }
  // Ask connection().has_room(cost) first where the client chooses the cost.
  LateAnswer defer(Order order, std::size_t cost) {
    return {connection_.defer(order, cost), !request_.oneway};
  }

 private:
  Connection& connection_;
  const Request& request_;
};

}  // namespace qeep::varlink
