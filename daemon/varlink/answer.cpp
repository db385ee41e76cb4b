#include "daemon/varlink/answer.h"

#include "daemon/server/allowances.h"

namespace qeep::varlink {
namespace {

struct Failure {
  std::string_view error;
  const protocol::ErrorParameters& parameters;
  QEEP_FIELDS(error, parameters)
};

}  // namespace

Answer::Answer(const protocol::Refusal& refusal)
    : text_{json::encode(Failure{row_of(refusal.code).name, refusal.parameters}) + '\0'} {}

protocol::Refusal over_allowance() {
  return protocol::limit_exceeded("buffered_bytes", Allowances::kBytesPerUser,
                                  "this user's allowance of the daemon's memory is taken up by "
                                  "unread replies; read those replies, then ask again");
}

}  // namespace qeep::varlink
