// Gathers the proofs that this member has set out to get. For each input it asks for commitments,
// sends the first threshold of them back as a package, and adds up the responses. After a silence
// it tries again without the silent and with new nonces; the output is the same every time.
#pragma once

#include <map>
#include <set>

#include "beacon/joint_proof.h"
#include "beacon/seat.h"

namespace qeep::beacon {

class Coordinator {
 public:
  // Told each proof once the ordinary verifier has accepted it.
  using Done = std::function<void(const Bytes& alpha, const Proof& proof, const VrfOutput& output)>;

  Coordinator(const Seat& seat, Done done);

  // About twice what a proof takes. It follows the group's pace, since a fixed one would end every
  // attempt too soon on a slow network or on busy machines.
  Duration usual_time() const { return usual_; }

  void start(const Bytes& alpha, Instant now);
  void cancel(const Bytes& alpha) { jobs_.erase(alpha); }
  void on_commitment(Index member, const Commitment& commitment, Instant now);
  void on_response(Index member, const Response& response, Instant now);
  // Tries again where it is time to, and returns when that is next so.
  Instant step(Instant now);
  // A cheat is left out for good, unless the group turns out to be too few without it. Its every
  // part is checked, so it can do no more than waste an attempt.
  void shun(Index cheat);
  bool shuns_as_cheat(Index member) const { return !needs_cheats_ && cheats_.contains(member); }

 private:
  struct Job {
    Input input;
    Partial own;
    Instant began;  // This attempt.
    Duration patience{};
    Instant deadline;
    std::map<Index, Contribution> offers;
    std::set<NoncePoints> spent;  // A replayed commitment would cost an attempt.
    std::optional<JointProof> joint;
    std::map<Index, Scalar> responses;
  };

  void attempt(Job& job, Instant now);
  void send_package(Job& job, Instant now);
  void finish(const Job& job, Instant now);
  void give_up(const Job& job, Instant now);
  void expect(Duration usual);

  const Seat& seat_;
  Done done_;
  Duration usual_{};
  std::map<Bytes, Job> jobs_;
  std::map<Index, Instant> shunned_until_;  // For silence.
  std::set<Index> cheats_;
  bool needs_cheats_ = false;
};

}  // namespace qeep::beacon
