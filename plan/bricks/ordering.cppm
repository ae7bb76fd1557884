// Which moves of an itinerary must wait for which, when they run on several
// streams.

module;

#include <utility>
#include <vector>

export module morpho.plan.bricks.ordering;

import morpho.plan.bricks.itinerary;

export namespace morpho::plan {

// A stream: a device's own, for its kernels, if the two are equal, and
// otherwise the one for its copies to a peer.
using StreamKey = std::pair<int, int>;

// Something on a stream, and the earlier tasks on other streams that it must
// follow.
struct Task {
  StreamKey stream;
  // Null for a join, at which a device waits for all copies to and from it.
  // Each device's first and last tasks are such, and stand for the caller's
  // work before and after.
  const Move* move = nullptr;
  std::vector<int> waits = {};
};

// The tasks of `itinerary`, which must outlive them, in its order. A batch of
// messages has no stream: the host waits for its tasks.
std::vector<Task> TasksOf(const Itinerary& itinerary);

}  // namespace morpho::plan
