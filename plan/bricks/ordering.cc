module;

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>
#include <variant>
#include <vector>

module morpho.plan.bricks.ordering;

namespace morpho::plan {
namespace {

class Orderer {
 public:
  explicit Orderer(const Itinerary& itinerary) : itinerary_(itinerary) {}

  std::vector<Task> Run() && {
    Join();
    for (const Move& move : itinerary_.moves) {
      if (!copies_.empty() && !std::holds_alternative<PeerCopy>(move)) Join();
      ++made_;
      std::visit([&](const auto& each) { Add(&move, each); }, move);
    }
    Join();
    return std::move(tasks_);
  }

 private:
  // A task on a device's own stream, and the moves that are made with it.
  struct Own {
    int moves = 0;
    int task = 0;
  };

  int Next() const { return static_cast<int>(tasks_.size()); }

  // The last task of `device` within so many `moves`.
  int LastWithin(int device, int moves) const {
    return std::prev(std::ranges::upper_bound(own_.at(device), moves, {},
                                              &Own::moves))
        ->task;
  }

  void Join() {
    for (const auto& [device, bytes] : itinerary_.work_bytes) {
      own_[device].push_back({made_, Next()});
      Task& task = tasks_.emplace_back(Task{{device, device}});
      for (const auto& [stream, last] : copies_) {
        if (stream.first == device || stream.second == device)
          task.waits.push_back(last);
      }
    }
    copies_.clear();
  }

  void Add(const Move* move, const Local& local) {
    own_[local.from.device].push_back({made_, Next()});
    tasks_.push_back({{local.from.device, local.from.device}, move});
  }

  void Add(const Move* move, const PeerCopy& copy) {
    const StreamKey stream = {copy.from.device, copy.to.device};
    copies_[stream] = Next();
    Task& task = tasks_.emplace_back(Task{stream, move});
    for (const auto& [device, moves] :
         {std::pair(stream.first, copy.after.input),
          {stream.second, copy.after.output}}) {
      const int last = LastWithin(device, moves);
      int& awaited = awaited_.try_emplace({stream, device}, -1).first->second;
      if (std::exchange(awaited, last) != last) task.waits.push_back(last);
    }
  }

  void Add(const Move* move, const MessageBatch& batch) {
    Task& task = tasks_.emplace_back(Task{.move = move});
    for (const auto& [device, own] : own_)
      task.waits.push_back(LastWithin(device, batch.after));
  }

  const Itinerary& itinerary_;
  std::vector<Task> tasks_;
  int made_ = 0;
  std::map<int, std::vector<Own>> own_;
  // The last copy on each stream, since the last join.
  std::map<StreamKey, int> copies_;
  // The task of a device that a stream has last waited for.
  std::map<std::pair<StreamKey, int>, int> awaited_;
};

}  // namespace

std::vector<Task> TasksOf(const Itinerary& itinerary) {
  return Orderer(itinerary).Run();
}

}  // namespace morpho::plan
