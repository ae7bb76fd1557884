module;

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "base/status_macros.h"

module morpho.api.python.captured;

import morpho.base.forks;

namespace morpho::python {
namespace {

using runtime::LifeHolders;

struct Graph {
  std::weak_ptr<void> life;
  std::set<std::shared_ptr<const void>> plans = {};
};

// By the number of their capture.
using Graphs = std::map<uint64_t, Graph>;

Mutex mutex;

std::map<runtime::Device*, Graphs>& OfDevices() {
  static absl::NoDestructor<std::map<runtime::Device*, Graphs>> graphs;
  return *graphs;
}

// Where an update does not hold the life of its graph, any instance that is
// left may have taken over the work of a graph that is gone.
void Release(const runtime::Device& device, Graphs& graphs) {
  const auto is_gone = [](const auto& entry) {
    return entry.second.life.expired();
  };
  const LifeHolders holders = device.life_holders();
  if (holders == LifeHolders::kUpdatedInstances ||
      (holders == LifeHolders::kInstances &&
       std::ranges::all_of(graphs, is_gone)))
    std::erase_if(graphs, is_gone);
}

}  // namespace

absl::Status KeepIfCaptured(runtime::Device& device, runtime::Stream stream,
                            std::shared_ptr<const void> plan) {
  MORPHO_ASSIGN_OR_RETURN(const auto capture, device.CaptureOf(stream));
  if (!capture) return absl::OkStatus();
  const std::scoped_lock lock(mutex);
  Graphs& graphs = OfDevices()[&device];
  if (!graphs.contains(capture->id)) {
    Release(device, graphs);
    MORPHO_ASSIGN_OR_RETURN(std::weak_ptr<void> life, device.LifeOf(*capture));
    graphs[capture->id] = {std::move(life)};
  }
  graphs[capture->id].plans.insert(std::move(plan));
  return absl::OkStatus();
}

void ReleaseCaptured() {
  const std::scoped_lock lock(mutex);
  for (auto& [device, graphs] : OfDevices()) Release(*device, graphs);
}

}  // namespace morpho::python
