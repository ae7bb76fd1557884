module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

module morpho.graph.planning.tasks;

import morpho.graph.planning.temporaries;
import morpho.graph.rewriting.expressions;
import morpho.graph.rewriting.prices;

namespace morpho::graph {
namespace {

// An expression may have a sum of this many terms within it; or of fewer along
// the last axis, where the threads of a wave would read far apart.
constexpr int64_t kMostInlinedTerms = 7;
constexpr int64_t kMostInlinedNeighbours = 4;
// To store an element and read it costs less than moving it so many times.
constexpr int kMovesOfRepeat = 3;

Place AddArgument(Schedule& schedule, Buffer::Role role, int number,
                  const Argument& argument) {
  const Node& node = schedule.graph[argument.node];
  const int bytes = argument.layout.element_bytes();
  Buffer buffer = {
      .role = role,
      .number = number,
      .end = node.elements() > 0 ? bytes : 0,
      .name = absl::StrCat(role == Buffer::Role::kInput ? "input " : "output ",
                           number),
      .alignment = plan::Bytes(argument.layout.scalar),
      .paired = true};
  for (int axis = 0; axis < node.rank() && node.elements() > 0; ++axis) {
    const int64_t reach =
        argument.layout.strides[axis] * (node.shape[axis] - 1) * bytes;
    (reach < 0 ? buffer.begin : buffer.end) += reach;
  }
  schedule.buffers.push_back(buffer);
  return {static_cast<int>(schedule.buffers.size()) - 1, 0, argument.layout};
}

// The walk ends at the node `stop`, as if that were stored.
std::vector<Read> ReadsOf(const Schedule& schedule, const Task& task,
                          int stop = -1) {
  const Graph& graph = schedule.graph;
  const Node& own = graph[task.node];
  Read first =
      WholeOf(graph, task.transforms() ? own.operands.front() : task.node);
  for (const TransformedAxis& each : own.transform.axes)
    first.sources[each.axis].exact = !task.transforms();
  std::vector<Read> reads;
  for (std::set<Read> pending = {first}; !pending.empty();) {
    const Read read =
        std::move(pending.extract(std::prev(pending.end())).value());
    const Node& node = graph[read.node];
    if (read.node == stop ||
        ((node.op == Op::kTransform || schedule.places[read.node]) &&
         (!task.defines || read.node != task.node))) {
      reads.push_back(read);
      continue;
    }
    for (int which = 0; which < std::ssize(node.operands); ++which)
      pending.insert(
          {node.operands[which], SourcesOf(graph, node, which, read.sources)});
  }
  return reads;
}

// An overlap-add that `store` computes for each of its own elements; -1 for
// none.
int OverlapOf(const Schedule& schedule, const Task& store) {
  const Graph& graph = schedule.graph;
  const auto is_stored = [&](int node) {
    return schedule.places[node] && (!store.defines || node != store.node);
  };
  for (const int node : NodesInStep(graph, store.node, is_stored)) {
    if (graph[node].op == Op::kOverlapAdd && !is_stored(node)) return node;
  }
  return -1;
}

// Where the operand of `node` must be written for that to be in `place`;
// nothing unless `node` is a reshape, and strides can say so.
std::optional<Place> BeforeReshape(const Graph& graph, const Node& node,
                                   Place place) {
  if (node.op != Op::kReshape) return std::nullopt;
  const Shape& shape = graph.OperandOf(node).shape;
  const std::vector<int64_t> after =
      std::exchange(place.layout.strides, std::vector<int64_t>(shape.size()));
  for (const auto& [from, to] : RegroupingsOf(shape, node.shape)) {
    int64_t stride = after[to.front()];
    for (const int axis : to) {
      if (after[axis] != std::exchange(stride, stride * node.shape[axis]))
        return std::nullopt;
    }
    stride = after[to.front()];
    for (const int axis : from)
      place.layout.strides[axis] = std::exchange(stride, stride * shape[axis]);
  }
  return place;
}

bool SumsTerms(const Node& node) {
  return node.op == Op::kBanded || node.op == Op::kOverlapAdd;
}

bool JoinsTransforms(const Graph& graph, const Node& node) {
  return node.op == Op::kConcatenate &&
         absl::c_all_of(node.operands, [&](int operand) {
           return graph[operand].op == Op::kTransform;
         });
}

class Finder {
 public:
  Finder(Schedule& schedule, const plan::Target& target)
      : schedule_(schedule),
        graph_(schedule.graph),
        move_(ElementInstructions(target)),
        busy_elements_(UnitElements(target) * target.units),
        uses_(graph_.nodes.size()) {}

  std::vector<LooseTask> Run() && {
    schedule_.places.resize(graph_.nodes.size());
    const std::vector<int> uses = UsesOf(graph_);
    for (int number = 0; number < std::ssize(graph_.inputs); ++number) {
      const Argument& input = graph_.inputs[number];
      schedule_.places[input.node] =
          AddArgument(schedule_, Buffer::Role::kInput, number, input);
      // One that is not read needs no array.
      if (uses[input.node] == 0)
        schedule_.buffers.back().begin = schedule_.buffers.back().end = 0;
    }
    for (int number = 0; number < std::ssize(graph_.outputs); ++number)
      Deliver(graph_.outputs[number].node,
              AddArgument(schedule_, Buffer::Role::kOutput, number,
                          graph_.outputs[number]),
              -1);
    for (int node = std::ssize(graph_.nodes) - 1; node >= 0; --node) {
      if (uses_[node].needed) Visit(node);
    }
    for (LooseTask& loose : tasks_)
      loose.reads = ReadsOf(schedule_, loose.task);
    for (int task = std::ssize(tasks_) - 1; task >= 0; --task) {
      if (tasks_[task].task.kind == Task::Kind::kScatter) ClearBefore(task);
    }
    return std::move(tasks_);
  }

 private:
  struct Uses {
    bool needed = false;
    // Whether a task would compute an element of it several times.
    bool repeated = false;
    // The most parts of a stack that it is in. Each element of that computes
    // all of them, and takes one.
    int64_t parts = 1;
    // For each task, the chains of views through which it is reached.
    std::map<int, std::set<int>> views;
  };

  void AddTask(Task task, int makes) {
    const int root =
        task.transforms() ? graph_[task.node].operands.front() : task.node;
    uses_[root].needed = true;
    uses_[root].views[std::ssize(tasks_)].insert(0);
    task.instructions = WorkOf(graph_, root).instructions;
    tasks_.push_back({std::move(task), makes});
  }

  // Adds a task that stores the zeros which the `scatter` begins with.
  void ClearBefore(int scatter) {
    const Node& atomic = graph_[tasks_[scatter].makes];
    const int zeros = std::ssize(graph_.nodes);
    tasks_[scatter].reads.push_back(
        {zeros, std::vector<Source>(atomic.rank())});
    const Place place = tasks_[scatter].task.place;
    schedule_.graph.nodes.push_back(
        {.shape = atomic.shape, .type = atomic.type});
    schedule_.places.emplace_back(place);
    tasks_.push_back({{.node = zeros, .place = place, .defines = true}, zeros});
  }

  // Has `number` written to `place`, as a part of the node `makes`.
  void Deliver(int number, Place place, int makes) {
    const Node& node = graph_[number];
    if (node.elements() == 0) return;
    if (node.op == Op::kConcatenate) {
      for (const int part : node.operands) {
        Deliver(part, place, makes);
        place.offset +=
            graph_[part].shape[node.axis] * place.layout.strides[node.axis];
      }
    } else if (node.op == Op::kArrange &&
               node.elements() == graph_.OperandOf(node).elements()) {
      const std::vector<int64_t> strides =
          std::exchange(place.layout.strides,
                        std::vector<int64_t>(graph_.OperandOf(node).rank()));
      for (int axis = 0; axis < node.rank(); ++axis) {
        if (node.axes[axis] >= 0)
          place.layout.strides[node.axes[axis]] = strides[axis];
      }
      Deliver(node.operands.front(), std::move(place), makes);
    } else if (std::optional<Place> before =
                   BeforeReshape(graph_, node, place)) {
      Deliver(node.operands.front(), *std::move(before), makes);
    } else if (makes < 0 && !schedule_.places[number] &&
               (node.op == Op::kStored
                    ? CanStandIn(place, node)
                    : (node.op == Op::kReduce || HasOwnKernel(node.op)) &&
                          HoldsExactly(place, node))) {
      schedule_.places[number] = std::move(place);
      uses_[number].needed = true;
    } else {
      AddTask({.node = number,
               .place = std::move(place),
               .defines = number == makes},
              makes);
    }
  }

  // Views of views would otherwise make the code grow exponentially.
  bool MustBeStored(int number) const {
    const Node& node = graph_[number];
    const Uses& uses = uses_[number];
    int64_t views = 0;
    bool is_transformed = false;
    for (const auto& [task, chains] : uses.views) {
      views = std::max(views, std::ssize(chains));
      is_transformed |= tasks_[task].task.transforms();
    }
    const auto repeats_much = [&] {
      const Work work = WorkOf(graph_, number);
      return (views * std::min(views, uses.parts) - 1) * work.instructions >
             (work.waits ? kMostFusedInstructions : kMovesOfRepeat * move_);
    };
    // The few threads of a small transform would each run many loops in turn.
    const bool loops_in_turn = node.op == Op::kBanded && is_transformed &&
                               node.elements() < busy_elements_;
    return (!node.operands.empty() && views > 1 && repeats_much()) ||
           (SumsTerms(node) &&
            (uses.repeated || views > 1 || uses.views.size() > 1)) ||
           (node.op == Op::kGather && uses.repeated) || loops_in_turn ||
           JoinsTransforms(graph_, node) || FinishesAResult(number);
  }

  // Whether the pass that makes a result could compute `number` from it once,
  // where a transform would for each element. One with a result for each of its
  // lines may share that pass instead.
  bool FinishesAResult(int number) const {
    const Node& node = graph_[number];
    const auto repeats_it = [&](const auto& each) {
      const Task& task = tasks_[each.first].task;
      if (!task.transforms()) return false;
      const Node& transform = graph_[task.node];
      int64_t lines = 1;
      for (int axis = 0; axis < transform.rank(); ++axis)
        lines *= transform.Transforms(axis) ? 1 : transform.shape[axis];
      return node.elements() != lines &&
             node.elements() < graph_.OperandOf(transform).elements();
    };
    return uses_[number].repeated && IsElementwise(node.op) &&
           absl::c_any_of(uses_[number].views, repeats_it) &&
           WorkOf(graph_, number).instructions > move_ / 2 &&
           absl::c_any_of(
               NodesInStep(graph_, number, [](int) { return false; }),
               [&](int each) {
                 return graph_[each].op == Op::kReduce ||
                        graph_[each].op == Op::kTransform;
               });
  }

  // Whether other tasks than its own store would each repeat a sum of many
  // terms, or a long expression that cannot share their pass.
  bool IsCostlyAgain(int number) const {
    const auto& views = uses_[number].views;
    if (views.size() < 2 ||
        std::ranges::count(graph_.outputs, number, &Argument::node) == 0)
      return false;
    const Work work = WorkOf(graph_, number);
    return (!work.waits && work.instructions > move_ &&
            absl::c_any_of(views,
                           [&](const auto& each) {
                             return tasks_[each.first].task.transforms();
                           })) ||
           absl::c_any_of(
               NodesInStep(graph_, number, [](int) { return false; }),
               [&](int each) { return SumsTerms(graph_[each]); });
  }

  // Has the others read `number` from an output, if there is one that suits.
  bool ReadFromOutput(int number) {
    const Node& node = graph_[number];
    const auto output =
        std::ranges::find(graph_.outputs, number, &Argument::node);
    if (output == graph_.outputs.end() ||
        !(IsElementwise(node.op) || SumsTerms(node) ||
          JoinsTransforms(graph_, node)))
      return false;
    const Place place = {static_cast<int>(std::ssize(graph_.inputs) +
                                          (output - graph_.outputs.begin())),
                         0, output->layout};
    if (!CanStandIn(place, node)) return false;
    schedule_.places[number] = place;
    Uses& uses = uses_[number] = {};
    for (int index = 0; index < std::ssize(tasks_); ++index) {
      Task& task = tasks_[index].task;
      if (task.kind != Task::Kind::kStore || tasks_[index].makes >= 0 ||
          task.place.buffer != place.buffer)
        continue;
      tasks_[index].makes = number;
      task.defines = task.node == number;
      if (task.defines) uses.views[index].insert(0);
    }
    return true;
  }

  // Makes the reduction `number` a part of the one expression that needs it,
  // unless it is long, or can join the pass of a transform.
  bool Inline(int number) {
    const Node& node = graph_[number];
    const Node& operand = graph_.OperandOf(node);
    const Uses& uses = uses_[number];
    const int64_t terms = operand.elements() / node.elements();
    if (terms > (node.shape.back() == 1 ? kMostInlinedNeighbours
                                        : kMostInlinedTerms) ||
        uses.repeated || uses.views.size() != 1 ||
        uses.views.begin()->second.size() > 1 ||
        !TransformsInStep(graph_, node.operands.front()).empty())
      return false;
    int& instructions = tasks_[uses.views.begin()->first].task.instructions;
    const int64_t total =
        instructions +
        terms * WorkOf(graph_, node.operands.front()).instructions;
    if (total <= kMostFusedInstructions) instructions = static_cast<int>(total);
    return total <= kMostFusedInstructions;
  }

  // Adds the tasks of a node that the others read; false if it is none.
  bool AddTasksOf(int number) {
    const Node& node = graph_[number];
    std::optional<Place>& place = schedule_.places[number];
    if (HasOwnKernel(node.op)) {
      if (!place) place = AddTemporary(schedule_, node);
      for (const int operand : node.operands) {
        uses_[operand].needed = true;
        uses_[operand].views[std::ssize(tasks_)].insert(++chains_);
      }
      AddTask({Task::Kind::kOwnKernel, number, *place, /*defines=*/true},
              number);
      return true;
    }
    switch (node.op) {
      case Op::kTransform:
        AddTask({Task::Kind::kTransform, number}, number);
        return true;
      case Op::kReduce:
        if (!place && Inline(number)) return false;
        if (!place) place = AddTemporary(schedule_, node);
        AddTask({.node = node.operands.front(), .reduction = node.reduction},
                number);
        return true;
      case Op::kAtomic:
        place = AddTemporary(schedule_, node, /*pads=*/false);
        AddTask({.kind = Task::Kind::kScatter,
                 .node = node.operands.front(),
                 .place = *place,
                 .reduction = node.reduction},
                number);
        return true;
      case Op::kStored:
        if (!place) place = AddTemporary(schedule_, node);
        Deliver(node.operands.front(), *place, number);
        return true;
      default:
        return node.op == Op::kInput;
    }
  }

  void Visit(int number) {
    const Node& node = graph_[number];
    std::optional<Place>& place = schedule_.places[number];
    if (AddTasksOf(number)) return;
    if (node.reports && !schedule_.report) {
      schedule_.report = {
          static_cast<int>(schedule_.buffers.size()), 0, {Type::kInt64}};
      schedule_.buffers.push_back(
          {.role = Buffer::Role::kReport, .end = sizeof(int64_t)});
    }
    Uses& uses = uses_[number];
    const bool is_stored = MustBeStored(number);
    const bool is_output =
        (is_stored || IsCostlyAgain(number)) && ReadFromOutput(number);
    if (is_stored && !is_output) {
      uses = {};
      place = AddTemporary(schedule_, node);
      Deliver(number, *place, number);
    }
    if (uses.views.empty()) return;
    const bool overlaps = node.op == Op::kFrames || SumsTerms(node);
    for (const int operand : node.operands) {
      Uses& below = uses_[operand];
      below.needed = true;
      below.parts = std::max(
          {below.parts, uses.parts,
           node.op == Op::kConcatenate ? std::ssize(node.operands) : 1});
      below.repeated |= uses.repeated || overlaps ||
                        ((IsElementwise(node.op) || node.op == Op::kArrange ||
                          node.op == Op::kGather) &&
                         graph_[operand].elements() < node.elements());
      for (const auto& [task, chains] : uses.views) {
        for (const int chain : chains)
          below.views[task].insert(IsElementwise(node.op) ? chain : ++chains_);
      }
    }
  }

  Schedule& schedule_;
  const Graph& graph_;
  // The instructions that moving an element is worth.
  const int move_;
  // Those that keep all units busy.
  const int64_t busy_elements_;
  std::vector<Uses> uses_;
  std::vector<LooseTask> tasks_;
  int chains_ = 0;
};

}  // namespace

std::vector<LooseTask> TasksOf(Schedule& schedule, const plan::Target& target) {
  return Finder(schedule, target).Run();
}

std::optional<LooseTask> AsOverlap(const Schedule& schedule,
                                   const LooseTask& store) {
  const Graph& graph = schedule.graph;
  if (store.task.kind != Task::Kind::kStore || store.Sums(graph))
    return std::nullopt;
  const int overlap = OverlapOf(schedule, store.task);
  if (overlap < 0 || graph[overlap].shape[graph[overlap].axis] == 1)
    return std::nullopt;
  LooseTask loose = store;
  Task& task = loose.task;
  task.kind = Task::Kind::kOverlap;
  task.overlap = overlap;
  task.result = std::exchange(task.node, graph[overlap].operands.front());
  loose.reads = ReadsOf(schedule, {.node = task.node});
  for (const Read& read : ReadsOf(schedule, store.task, overlap)) {
    // What else the result needs lies on no line of the frames.
    if (read.node != overlap)
      loose.reads.push_back(
          {read.node, std::vector<Source>(read.sources.size())});
    for (int axis = 0; read.node == overlap && axis < graph[overlap].rank();
         ++axis) {
      if (graph[overlap].shape[axis] > 1 &&
          read.sources[axis] != Source{axis, true})
        return std::nullopt;
    }
  }
  return loose;
}

bool TakesInStep(const Schedule& schedule, const Task& task, int transform) {
  const Graph& graph = schedule.graph;
  const Shape& shape = graph[transform].shape;
  const Task store = task.transforms()
                         ? Task{.node = graph[task.node].operands.front()}
                         : task;
  if (graph[store.node].shape != shape) return false;
  for (const Read& read : ReadsOf(schedule, store)) {
    if (read.node != transform) continue;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (shape[axis] > 1 && read.sources[axis] != Source{axis, true})
        return false;
    }
  }
  return true;
}

Read WholeOf(const Graph& graph, int node) {
  Read read = {node};
  for (int axis = 0; axis < graph[node].rank(); ++axis)
    read.sources.push_back({axis, true});
  return read;
}

int FastestSource(const Schedule& schedule, const Read& read,
                  std::optional<Place> place) {
  const Node& node = schedule.graph[read.node];
  if (!place) place = schedule.places[read.node];
  const std::vector<int64_t> strides =
      place ? place->layout.strides : plan::PackedStrides(node.shape);
  int fastest = -1;
  for (int axis = 0; axis < node.rank(); ++axis) {
    if (strides[axis] != 0 && read.sources[axis].axis >= 0 &&
        node.shape[axis] > 1 &&
        (fastest < 0 || std::abs(strides[axis]) < std::abs(strides[fastest])))
      fastest = axis;
  }
  return fastest < 0 ? -1 : read.sources[fastest].axis;
}

bool WastesSectors(const Graph& graph, const Task& store,
                   std::span<const int> axes) {
  const Node& node =
      graph[store.kind == Task::Kind::kOverlap ? store.result : store.node];
  const int64_t sector = kSectorBytes / store.place.layout.element_bytes();
  const auto filled = [&](std::span<const int64_t> strides) {
    const int64_t step = std::abs(strides[axes.front()]);
    int64_t span = step;
    for (const int axis : axes)
      span *= std::abs(strides[axis]) == span ? node.shape[axis] : 1;
    return std::max<int64_t>(1, std::min(span, sector) / step);
  };
  return !axes.empty() && NumbersOf(node) >= kLeastTransposed &&
         2 * filled(store.place.layout.strides) <
             filled(plan::PackedStrides(node.shape));
}

}  // namespace morpho::graph
