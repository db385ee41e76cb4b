#include "daemon/randomness.h"

namespace qeep {

Randomness::Randomness(EventLoop& loop)
    : loop_{loop}, pool_{[this] {
        if (look_posted_.exchange(true)) return;
        loop_.post([this] {
          look_posted_ = false;
          serve_waiting();
        });
      }} {}

Status Randomness::mixed(MutableBytes out) {
  QEEP_TRY(pool_.check_serving());
  generator_.mixed(out, now());
  return Ok{};
}

void Randomness::full_entropy(FullEntropyRequest request) {
  wait_list_.add(std::move(request), now());
  schedule_look();
}

void Randomness::serve_waiting() {
  wait_list_.serve(now());
  schedule_look();
}

void Randomness::schedule_look() {
  loop_.cancel(timer_);
  if (const auto when = wait_list_.next_look()) {
    timer_ = loop_.call_at(*when, [this] { serve_waiting(); });
  }
}

void Randomness::set_full_entropy_group(std::string name, std::optional<gid_t> id) {
  group_name_ = std::move(name);
  group_ = id;
}

std::optional<std::string> Randomness::full_entropy_denial(const Peer& peer) const {
  if (peer.may_act_as(group_)) return std::nullopt;
  return fmt::format("full-entropy bytes are for the group '{}'; join it, or ask for mixed bytes",
                     group_name_);
}

}  // namespace qeep
