module;

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.graph.planning.fusion;

import morpho.graph.planning.shaping;
import morpho.graph.rewriting.expressions;
import morpho.graph.rewriting.prices;

namespace morpho::graph {
namespace {

constexpr int kMostTasks = 24;
// The most instructions for each element of a pass with transforms, and of any
// other. They bound the time that a kernel takes to compile.
constexpr int kMostPassInstructions = 560;
constexpr int kMostMapInstructions = 3200;
// One workgroup stores this many elements in about the time of a launch.
constexpr int64_t kLaunchElements = 2048;
constexpr int64_t kMostSharedLaunches = 4;
// A side of a pass that moves less than this share of the other's data takes
// its order.
constexpr double kLeastShare = 0.25;
// More terms than this in a row would add up their rounding errors.
constexpr int64_t kMostTurns = 1024;
// What is left for a later pass to add should be a small share of the terms.
constexpr int64_t kLeastTurns = 16;
// Long sums fill the units this many times over, so that the last workgroups
// leave few idle.
constexpr int64_t kFills = 4;
constexpr int64_t kCoalescedChunks = 32;
// The frames that a run computes again for the one before are at most this
// share.
constexpr int64_t kLeastRunReaches = 2;

// What the lines of a pass are.
enum class Lines {
  // Those of its transforms or, if it has none, its elements.
  kUsual,
  // Those that it reduces along.
  kReduced,
  // It has only one.
  kOne,
};

// For each line axis, and last for the local ones, the numbers that a pass
// moves in arrays whose fastest axis that is.
using Votes = std::vector<double>;

class Fuser {
 public:
  Fuser(const Schedule& schedule, std::vector<const LooseTask*>& members,
        Lines lines)
      : schedule_(schedule),
        graph_(schedule.graph),
        members_(members),
        lines_(lines) {
    pass_.loops_along_lines = lines != Lines::kUsual;
    std::set<int> made;
    for (const LooseTask* member : members) made.insert(member->makes);
    const auto last_read = [&](const LooseTask* member) {
      int last = -1;
      for (const Read& read : member->reads) {
        if (made.contains(read.node)) last = std::max(last, read.node);
      }
      return last;
    };
    // A store comes as soon as it can, so that what it reads is soon done with.
    std::ranges::stable_sort(members, {}, [&](const LooseTask* member) {
      return member->task.transforms() ? 2 * member->task.node
                                       : 2 * last_read(member) + 1;
    });
    for (const LooseTask* member : members)
      pass_.tasks.emplace_back(member->task).last_read = last_read(member);
  }

  std::optional<Pass> Run(const plan::Target& target, bool speculates) && {
    FindHolds();
    if (!IsShort(target) || !FindPrecision() || !FindLines() ||
        !FindReductionsAlongLines())
      return std::nullopt;
    for (int index = 0; index < std::ssize(members_); ++index) {
      if (!FindProducer(index)) return std::nullopt;
    }
    plan::PerSide<bool> sides;
    if (!OrderLines(sides) || !FindSums(target) || !FindOverlap() ||
        (lines_ == Lines::kReduced && !KeepsUnitsBusy(target)))
      return std::nullopt;
    const bool columns = pass_.columns.input;
    const auto fits = [&](plan::PerSide<bool> tried) {
      pass_.columns = tried;
      return CanShape(schedule_, pass_, target, speculates);
    };
    const bool transposes = sides.input != sides.output && pass_.transforms() &&
                            pass_.Count(true) == 1;
    if (!(transposes && fits(sides)) && !fits({columns, columns}) &&
        !fits({!columns, !columns}))
      return std::nullopt;
    if (pass_.transforms() && !StoresWholeSectors()) return std::nullopt;
    if ((pass_.columns.input || pass_.columns.output) && pass_.transforms() &&
        pass_.axes.size() > 1 && !pass_.axes.front().summed) {
      LineAxis& fastest = pass_.axes.front();
      fastest.spare =
          PaddedExtent(fastest.extent,
                       graph_[pass_.FirstTransform().node].element_bytes()) -
          fastest.extent;
    }
    return std::move(pass_);
  }

 private:
  bool IsShort(const plan::Target& target) const {
    if (pass_.tasks.size() == 1) return true;
    if (!pass_.transforms())
      return pass_.instructions() <= kMostMapInstructions;
    double instructions = 0;
    // These share what they have in common.
    std::set<int> stored;
    for (const Task& task : pass_.tasks) {
      if (!task.transforms()) {
        stored.insert(task.node);
        continue;
      }
      instructions +=
          task.instructions + InstructionsOf(graph_[task.node].transform);
    }
    // With few waves, a thread's long expressions take longer than a launch.
    const bool is_small = 2 * graph_[pass_.FirstTransform().node].elements() <
                          UnitElements(target) * target.units;
    const int most = kMostFusedInstructions / (is_small ? 2 : 1);
    return instructions + InstructionsOf(graph_, stored) <=
               kMostPassInstructions &&
           absl::c_all_of(pass_.tasks, [&](const Task& task) {
             return task.transforms() || task.instructions <= most;
           });
  }

  // False if its transforms differ in it.
  bool FindPrecision() {
    for (const Task& task : pass_.tasks) {
      if (task.transforms() == pass_.transforms() &&
          plan::Bytes(graph_[task.node].type) == 8)
        pass_.precision = plan::Scalar::kDouble;
    }
    return absl::c_all_of(pass_.tasks, [&](const Task& task) {
      return !task.transforms() || graph_[task.node].type == pass_.precision;
    });
  }

  // The member that makes `node`; -1 if none does.
  int MakerOf(int node) const {
    const auto maker = std::ranges::find(members_, node, &LooseTask::makes);
    return maker == members_.end() ? -1
                                   : static_cast<int>(maker - members_.begin());
  }

  // The axes with several elements that `task` does not transform, the last
  // first.
  std::vector<int> FreeAxes(const Task& task) const {
    const Node& node = graph_[task.node];
    std::vector<int> axes;
    for (int axis = node.rank() - 1; axis >= 0; --axis) {
      if (node.shape[axis] > 1 &&
          (!task.transforms() || !node.Transforms(axis)))
        axes.push_back(axis);
    }
    return axes;
  }

  // Whether member `index`, which sums, does so along `axis`.
  bool Reduces(int index, int axis) const {
    return graph_[members_[index]->makes].shape[axis] == 1;
  }

  bool IsReadWithin(int index) const {
    return absl::c_any_of(members_, [&](const LooseTask* reader) {
      return reader->Reads(members_[index]->makes);
    });
  }

  // What one member would store for another stays in the workgroup instead.
  void FindHolds() {
    for (int index = 0; index < std::ssize(members_); ++index) {
      if (!members_[index]->StoresWhole(graph_) || !IsReadWithin(index))
        continue;
      Task& task = pass_.tasks[index];
      task.kind = Task::Kind::kHold;
      task.result = members_[index]->makes;
      task.place = {};
    }
  }

  bool FindLines() {
    std::vector<Task>& tasks = pass_.tasks;
    if (lines_ == Lines::kOne) return true;
    if (lines_ == Lines::kUsual && !pass_.transforms()) {
      for (Task& task : tasks) task.lines = FreeAxes(task);
      return absl::c_all_of(tasks, [&](const Task& task) {
        return graph_[task.node].shape == graph_[tasks.front().node].shape;
      });
    }
    const int first = static_cast<int>(
        absl::c_find_if(members_,
                        [&](const LooseTask* member) {
                          return lines_ == Lines::kReduced
                                     ? member->Sums(graph_)
                                     : member->task.transforms();
                        }) -
        members_.begin());
    std::vector<bool> known(tasks.size());
    known[first] = true;
    tasks[first].lines = FreeAxes(tasks[first]);
    if (lines_ == Lines::kReduced)
      std::erase_if(tasks[first].lines,
                    [&](int axis) { return Reduces(first, axis); });
    // Each round but the last finds the lines of another task.
    for (size_t round = 0; round < tasks.size(); ++round) {
      const std::vector<bool> before = known;
      for (int reader = 0; reader < std::ssize(tasks); ++reader) {
        for (const Read& read : members_[reader]->reads) {
          const int maker = MakerOf(read.node);
          if (maker >= 0 && !Join(maker, reader, read, known)) return false;
        }
      }
      if (known == before) FindEqualTask(known);
    }
    return absl::c_count(known, false) == 0 &&
           absl::c_all_of(tasks, [&](const Task& task) {
             return !task.transforms() ||
                    absl::c_is_permutation(task.lines, FreeAxes(task));
           });
  }

  // Gives a task that reads no other the lines of an equal one.
  void FindEqualTask(std::vector<bool>& known) {
    std::vector<Task>& tasks = pass_.tasks;
    for (size_t one = 0; one < tasks.size(); ++one) {
      for (size_t other = 0; other < tasks.size(); ++other) {
        if (!known[one] || known[other] ||
            !(lines_ == Lines::kReduced
                  ? graph_[tasks[one].node].shape ==
                        graph_[tasks[other].node].shape
                  : AreEqualTransforms(graph_, tasks[one], tasks[other])))
          continue;
        tasks[other].lines = tasks[one].lines;
        known[other] = true;
        return;
      }
    }
  }

  // Carries the lines across `read`, from the end where they are `known`.
  bool Join(int maker, int reader, const Read& read, std::vector<bool>& known) {
    std::vector<int>& made = pass_.tasks[maker].lines;
    Task& task = pass_.tasks[reader];
    if (!known[maker] && !known[reader]) return true;
    if (!known[maker]) {
      for (const int axis : task.lines) {
        made.push_back(
            static_cast<int>(absl::c_find(read.sources, Source{axis, true}) -
                             read.sources.begin()));
        if (made.back() == std::ssize(read.sources)) return false;
      }
    }
    std::vector<int> lines;
    for (const int axis : made) {
      if (!read.sources[axis].exact) return false;
      lines.push_back(read.sources[axis].axis);
    }
    if (known[reader] && lines != task.lines) return false;
    task.lines = std::move(lines);
    if (pass_.tasks[maker].produces() &&
        !absl::c_linear_search(task.reads, maker))
      task.reads.push_back(maker);
    known[maker] = known[reader] = true;
    return true;
  }

  // False if a task reads another whose result does not stay in the workgroup.
  bool FindReductionsAlongLines() {
    for (int index = 0; index < std::ssize(members_); ++index) {
      Task& task = pass_.tasks[index];
      if (members_[index]->Sums(graph_)) {
        const auto reduces = std::bind_front(&Fuser::Reduces, this, index);
        if (absl::c_none_of(task.lines, reduces) &&
            absl::c_all_of(LocalAxes(graph_, task), reduces)) {
          task.kind = Task::Kind::kAlongLine;
          task.result = members_[index]->makes;
        } else if (pass_.loops_along_lines) {
          return false;
        }
      }
      if (!task.holds() && IsReadWithin(index)) return false;
    }
    return true;
  }

  // Whether a pass that loops along its lines reads them in the order of
  // memory, and has enough of them or short ones.
  bool KeepsUnitsBusy(const plan::Target& target) const {
    return !pass_.columns.input &&
           absl::c_all_of(pass_.tasks, [&](const Task& task) {
             return plan::Product(LocalShape(graph_, task)) <=
                    (pass_.lines() >= target.units ? kMostTurns * kMapThreads
                                                   : UnitElements(target));
           });
  }

  // False if it needs one, and has none.
  bool FindProducer(int index) {
    Task& task = pass_.tasks[index];
    for (const int read : task.reads) {
      if (!task.transforms() &&
          LocalShape(graph_, pass_.tasks[read]) == LocalShape(graph_, task))
        task.producer = std::max(task.producer, read);
    }
    if (task.producer < 0) return task.kind != Task::Kind::kHold;
    const Task& producer = pass_.tasks[task.producer];
    task.follows =
        absl::c_all_of(members_[index]->reads, [&](const Read& read) {
          return read.node != producer.held() ||
                 absl::c_equal(
                     LocalAxes(graph_, producer), LocalAxes(graph_, task),
                     [&](int theirs, int own) {
                       return read.sources[theirs] == Source{own, true};
                     });
        });
    return true;
  }

  // The place among the lines of `task` of the one that moves `read` least; -1
  // if none moves it.
  int FastestLine(const Task& task, Read read,
                  const std::optional<Place>& place) const {
    for (Source& source : read.sources) {
      const auto line = absl::c_find(task.lines, source.axis);
      source.axis = line == task.lines.end()
                        ? -1
                        : static_cast<int>(line - task.lines.begin());
    }
    return FastestSource(schedule_, read, place);
  }

  // Each array that the pass moves votes for its fastest axis, by its size. It
  // finds whether each side by itself has `columns`. False if a transform's two
  // sides have different ones.
  bool OrderLines(plan::PerSide<bool>& columns) {
    const size_t count = pass_.tasks.front().lines.size();
    Votes votes(count + 1);
    plan::PerSide<Votes> sides = {votes, votes};
    // For the fastest of the line axes alone.
    Votes across(count);
    std::set<int> counted;
    const auto vote = [&](const Task& task, const Read& read, plan::Side side,
                          int64_t elements) {
      const Node& node = graph_[read.node];
      const bool own = read.node == task.node &&
                       task.kind == Task::Kind::kStore &&
                       !task.place.layout.strides.empty();
      if (counted.insert(read.node).second)
        pass_.bytes +=
            static_cast<double>(node.elements()) * node.element_bytes();
      const std::optional<Place> place =
          own ? std::optional(task.place) : std::nullopt;
      const int fastest = FastestSource(schedule_, read, place);
      if (fastest < 0) return;
      const auto line = absl::c_find(task.lines, fastest) - task.lines.begin();
      const double numbers =
          static_cast<double>(elements) * (node.complex ? 2 : 1);
      votes[line] += numbers;
      if (own || side == plan::Side::kInput) sides[side][line] += numbers;
      if (const int next = FastestLine(task, read, place); next >= 0)
        across[next] += numbers;
    };
    for (int index = 0; index < std::ssize(members_); ++index) {
      const Task& task = pass_.tasks[index];
      for (const Read& read : members_[index]->reads) {
        if (MakerOf(read.node) < 0)
          vote(task, read, plan::Side::kInput, graph_[read.node].elements());
      }
      if (pass_.LastReader(index) == index &&
          task.kind != Task::Kind::kAlongLine)
        vote(task, WholeOf(graph_, task.node), plan::Side::kOutput,
             graph_[members_[index]->Sums(graph_) ? members_[index]->makes
                                                  : task.node]
                 .elements());
    }
    if (count == 0) return true;
    const auto winner = [](const Votes& own) {
      return absl::c_max_element(own) - own.begin();
    };
    const auto [read, written] =
        std::pair(winner(sides.input), winner(sides.output));
    const bool differ = read != written &&
                        std::min(sides.input[read], sides.output[written]) >
                            std::max<double>(kLeastShare * votes[winner(votes)],
                                             kLeastTransposed);
    if (differ && pass_.transforms() &&
        std::max(read, written) < std::ssize(votes) - 1)
      return false;
    // A thread can take a run along what is read, but a sector must be written
    // at once.
    if (differ && !pass_.transforms() && !pass_.loops_along_lines)
      votes = sides.output;
    auto first = std::max_element(votes.begin(), votes.end() - 1);
    // Short rows fill sectors and cache lines only beside their neighbours.
    if (*first < kLeastShare * votes.back())
      first = votes.begin() + winner(across);
    pass_.columns.input = pass_.columns.output = *first > votes.back();
    for (Task& task : pass_.tasks) {
      const auto axis = task.lines.begin() + (first - votes.begin());
      std::rotate(task.lines.begin(), axis, axis + 1);
    }
    for (const int axis : pass_.tasks.front().lines)
      pass_.axes.push_back({graph_[pass_.tasks.front().node].shape[axis]});
    const auto has_columns = [&](const Votes& own) {
      const double lead = own[first - votes.begin()] - own.back();
      return std::abs(lead) < kLeastShare * std::max(*first, votes.back())
                 ? pass_.columns.input
                 : lead > 0;
    };
    columns = {has_columns(sides.input), has_columns(sides.output)};
    return true;
  }

  bool StoresWholeSectors() const {
    return absl::c_none_of(pass_.tasks, [&](const Task& task) {
      const bool overlaps = task.kind == Task::Kind::kOverlap;
      if ((task.kind != Task::Kind::kStore && !overlaps) ||
          task.place.layout.strides.empty())
        return false;
      std::vector<int> axes = LocalAxes(graph_, task);
      absl::c_reverse(axes);
      if (!task.lines.empty())
        axes.insert(pass_.columns.output ? axes.begin() : axes.end(),
                    task.lines.front());
      for (int& axis : axes)
        axis -= overlaps && axis > graph_[task.overlap].axis ? 1 : 0;
      return WastesSectors(graph_, task, axes);
    });
  }

  bool FindSums(const plan::Target& target) {
    int64_t elements = 1;
    int sum_bytes = 0;
    double turn_instructions = 0;
    for (int index = 0; index < std::ssize(members_); ++index) {
      Task& task = pass_.tasks[index];
      if (task.transforms()) {
        const Transform& transform = graph_[task.node].transform;
        double own = InstructionsOf(transform);
        for (const TransformedAxis& each : transform.axes)
          own *= static_cast<double>(each.length);
        turn_instructions += own;
      }
      if (task.kind == Task::Kind::kAlongLine) continue;
      elements = std::max(elements, plan::Product(LocalShape(graph_, task)));
      const int makes = members_[index]->makes;
      if (!members_[index]->Sums(graph_)) continue;
      if (graph_[makes].elements() == 1) {
        task.kind = Task::Kind::kTotal;
        continue;
      }
      sum_bytes += graph_[makes].element_bytes();
      const bool loops = pass_.Count(true) > 1;
      for (size_t line = 0; line < task.lines.size(); ++line) {
        const bool summed = Reduces(index, task.lines[line]);
        if (std::exchange(pass_.axes[line].summed, summed) != summed && loops)
          return false;
        if (summed) task.kind = Task::Kind::kAccumulate;
      }
    }
    pass_.chunks = ChunksOf(elements, sum_bytes, turn_instructions, target);
    return true;
  }

  // For lines of so many `elements`, each with sums of `sum_bytes`.
  int64_t ChunksOf(int64_t elements, int sum_bytes, double turn_instructions,
                   const plan::Target& target) const {
    const int64_t terms = pass_.Count(true);
    const int64_t busy =
        UnitElements(target) * target.units / elements / pass_.Count(false) /
        std::max<int64_t>(
            1, absl::c_count_if(pass_.tasks, std::mem_fn(&Task::transforms)));
    const int64_t coalesced =
        terms > 1 && pass_.axes.front().summed &&
                (pass_.columns.input || !pass_.transforms())
            ? kCoalescedChunks
            : 1;
    // Wide sums, as the two of a variance are, leave more for a later pass.
    const int widths =
        pass_.transforms()
            ? static_cast<int>(std::bit_ceil<unsigned>(
                  sum_bytes /
                  graph_[pass_.FirstTransform().node].element_bytes()))
            : 1;
    // While units are idle, no workgroup should loop for longer than a launch.
    int64_t chunks =
        std::min({busy, terms / 2 / widths,
                  static_cast<int64_t>(
                      turn_instructions * static_cast<double>(terms) /
                      static_cast<double>(LaunchInstructions(target)))});
    if (terms >= 4 * kLeastTurns)
      chunks = std::max(
          {chunks, std::min(std::max(busy, coalesced), terms / kLeastTurns),
           std::min(kFills * busy, terms / kLeastTurns / kFills),
           plan::DivideUp(terms, kMostTurns)});
    // A tile of columns needs neighbours for its lines, however few the terms.
    if (coalesced > 1 && pass_.transforms())
      chunks = std::max(chunks, std::min(coalesced, terms) / kFills);
    // Transforms take long beside the partial sums, once there are any.
    if (chunks > 1 && pass_.transforms())
      chunks = std::max(
          chunks,
          std::min(kFills * busy, terms * kFills / kLeastTurns / widths));
    // Powers of two, so that a new batch seldom changes the kernels.
    return static_cast<int64_t>(std::bit_ceil<uint64_t>(chunks));
  }

  // A pass has one loop, so an overlap-add shares it with no sum.
  bool FindOverlap() {
    const auto task =
        std::ranges::find(pass_.tasks, Task::Kind::kOverlap, &Task::kind);
    if (task == pass_.tasks.end()) return true;
    const Node& overlap = graph_[task->overlap];
    const int64_t length = graph_[task->node].shape[overlap.axis + 1];
    const auto frames = absl::c_find(task->lines, overlap.axis);
    if (frames == task->lines.end() ||
        LocalAxes(graph_, *task) != std::vector{overlap.axis + 1} ||
        overlap.step > length ||
        absl::c_count_if(pass_.tasks, [](const Task& each) {
          return each.sums() && !each.holds();
        }) > 1)
      return false;
    pass_.axes[frames - task->lines.begin()].summed = true;
    pass_.reach = (length - 1) / overlap.step;
    pass_.chunks =
        plan::DivideUp(pass_.Count(true),
                       std::max(kLeastTurns, kLeastRunReaches * *pass_.reach));
    return true;
  }

  const Schedule& schedule_;
  const Graph& graph_;
  const std::vector<const LooseTask*>& members_;
  const Lines lines_;
  Pass pass_;
};

}  // namespace

bool AreEqualTransforms(const Graph& graph, const Task& one,
                        const Task& other) {
  return one.transforms() && other.transforms() &&
         graph[one.node].transform == graph[other.node].transform &&
         graph[one.node].shape == graph[other.node].shape;
}

bool FitsOneWorkgroup(const Schedule& schedule,
                      std::span<const LooseTask* const> members,
                      const plan::Target& target) {
  const Graph& graph = schedule.graph;
  int64_t total = 0;
  int instructions = 0;
  for (const LooseTask* member : members) {
    const int64_t elements = graph[member->task.node].elements();
    const int own = std::max(member->task.instructions, 1);
    const int time = std::max(own, graph[member->task.node].element_bytes() *
                                       LoneByteInstructions(target));
    const auto reads_it = [&](const LooseTask* other) {
      return other->Reads(member->makes);
    };
    if (member->task.kind != Task::Kind::kStore ||
        elements > LaunchInstructions(target) / time ||
        (member->Sums(graph)
             ? graph[member->makes].elements() > 1
             : elements > kLaunchElements || absl::c_any_of(members, reads_it)))
      return false;
    total += elements * time;
    instructions += own;
  }
  return members.size() <= kMostTasks && instructions <= kMostMapInstructions &&
         total <= kMostSharedLaunches * LaunchInstructions(target);
}

std::optional<Pass> Fused(const Schedule& schedule,
                          std::vector<const LooseTask*>& members,
                          const plan::Target& target, bool speculates) {
  if (members.size() > kMostTasks) return std::nullopt;
  const auto with = [&](Lines lines) {
    return Fuser(schedule, members, lines).Run(target, speculates);
  };
  const auto any = [&](auto holds) { return absl::c_any_of(members, holds); };
  std::optional<Pass> pass;
  if (any([](const LooseTask* each) {
        return each->task.kind == Task::Kind::kOwnKernel;
      })) {
    if (members.size() == 1) pass = {.tasks = {members.front()->task}};
    return pass;
  }
  if (any([&](const LooseTask* each) { return each->Sums(schedule.graph); }) &&
      !any([](const LooseTask* each) { return each->task.transforms(); }))
    pass = with(FitsOneWorkgroup(schedule, members, target) ? Lines::kOne
                                                            : Lines::kReduced);
  if (!pass) pass = with(Lines::kUsual);
  if (!pass && FitsOneWorkgroup(schedule, members, target))
    pass = with(Lines::kOne);
  return pass;
}

}  // namespace morpho::graph
