#pragma once

#include <functional>
#include <list>

#include "pool/generator.h"

namespace qeep {

struct Draw {
  SecretBytes bytes;
  SourceNames sources;
};

struct FullEntropyRequest {
  std::size_t size = 0;
  Instant deadline;
  std::function<bool()> abandoned;         // Such a request is dropped without an answer.
  std::function<void(Result<Draw>)> done;  // May add requests.
};

// Full-entropy requests that wait for the sources. Each gets all of its bytes or an error, and
// one that fails has used no credit. The generator's thread uses it.
class WaitList {
 public:
  WaitList(Pool& pool, Generator& generator) : pool_{pool}, generator_{generator} {}

  // `done` may be called before this returns.
  void add(FullEntropyRequest request, Instant now);
  // Call it when the pool has changed, and at next_look().
  void serve(Instant now);
  std::optional<Instant> next_look() const;
  std::size_t size() const { return requests_.size(); }

 private:
  // Nothing while the request has to wait on.
  std::optional<Result<Draw>> attempt(const FullEntropyRequest& request, Instant now);

  Pool& pool_;
  Generator& generator_;
  std::list<FullEntropyRequest> requests_;
  std::size_t waiting_bytes_ = 0;
  Instant next_look_ = Instant::max();
};

}  // namespace qeep
