#pragma once

#include "protocol/errors.h"

namespace qeep::varlink {

// One whole reply, with its NUL. Any thread may make one.
class Answer {
 public:
  explicit Answer(const protocol::Refusal& refusal);
  template <json::Record Reply>
  explicit Answer(const Reply& reply) : text_{json::encode(Success<Reply>{reply}) + '\0'} {}
  template <typename Reply>
  explicit Answer(const protocol::Served<Reply>& reply)
      : Answer{reply ? Answer{*reply} : Answer{reply.error()}} {}

  const std::string& text() const { return text_; }

 private:
  template <typename Reply>
  struct Success {
    const Reply& parameters;
    QEEP_FIELDS(parameters)
  };

  std::string text_;
};

// The user's allowance of buffered bytes is used up.
protocol::Refusal over_allowance();

}  // namespace qeep::varlink
