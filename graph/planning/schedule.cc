module;

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

module morpho.graph.planning.schedule;

namespace morpho::graph {
namespace {

constexpr int kMapRounds = 4;
constexpr int kTotalRounds = 32;
// In all rounds together.
constexpr int kMostMapInstructions = 3200;

std::string NameOf(const Buffer& buffer) {
  return buffer.role == Buffer::Role::kTemporary
             ? absl::StrCat("the work buffer at ", buffer.number)
             : buffer.name;
}

std::string ToString(const Schedule& schedule, const Task& task) {
  const Node& node = schedule.graph[task.node];
  const std::string shape =
      absl::StrCat("(", absl::StrJoin(node.shape, ", "), ")");
  if (!task.transforms()) {
    constexpr const char* kVerbs[] = {
        "",         "store ", "sum ",  "total ", "overlap and add ",
        "scatter ", "sum ",   "hold ", ""};
    return absl::StrCat(
        task.reduction == Reduction::kMaximum
            ? "maximum of "
            : kVerbs[static_cast<int>(task.kind)],
        graph::NameOf(node.op), " ", shape,
        task.kind == Task::Kind::kAlongLine ? " along each line" : "",
        task.holds() ? ""
                     : " -> " + NameOf(schedule.buffers[task.place.buffer]));
  }
  constexpr const char* kKinds[] = {"complex", "real", "real", "trigonometric"};
  std::string text =
      absl::StrCat(node.transform.backward ? "backward " : "forward ",
                   kKinds[static_cast<int>(node.transform.kind)], " transform");
  for (const TransformedAxis& each : node.transform.axes)
    absl::StrAppend(&text, ", ", each.length, " along axis ", each.axis);
  return absl::StrCat(text, ", to ", shape);
}

}  // namespace

int64_t Pass::Count(bool summed) const {
  int64_t count = 1;
  for (const LineAxis& axis : axes)
    count *= axis.summed == summed ? axis.extent + axis.spare : 1;
  return count;
}

int Pass::instructions() const {
  int count = 0;
  for (const Task& task : tasks) count += task.instructions;
  return count;
}

int64_t Pass::run() const {
  int64_t run = 1;
  for (const LineAxis& axis : axes) run *= axis.run;
  return run;
}

int64_t Pass::slices() const {
  int64_t count = 1;
  for (const LineAxis& axis : std::span(axes).last(slice_axes))
    count *= axis.extent;
  return count;
}

void Pass::Reorder(std::span<const int> order) {
  const auto reorder = [&](auto& items) {
    const auto before = items;
    for (size_t index = 0; index < order.size(); ++index)
      items[index] = before[order[index]];
  };
  reorder(axes);
  for (Task& task : tasks) reorder(task.lines);
  for (Access& access : accesses) reorder(access.strides);
}

int Pass::LastReader(int task) const {
  int reader = std::ssize(tasks) - 1;
  while (reader > task && !absl::c_linear_search(tasks[reader].reads, task))
    --reader;
  return reader;
}

bool Pass::FeedsTransform(int task) const {
  return absl::c_any_of(tasks, [&](const Task& reader) {
    return reader.produces() && absl::c_linear_search(reader.reads, task) &&
           (reader.transforms() ||
            FeedsTransform(static_cast<int>(&reader - tasks.data())));
  });
}

plan::PerSide<bool> Pass::ColumnsOf(int task) const {
  const bool stores_between = absl::c_any_of(tasks, [&](const Task& each) {
    return each.producer >= 0 && !each.holds() && FeedsTransform(each.producer);
  });
  const bool between = stores_between ? columns.output : columns.input;
  return {tasks[task].reads.empty() ? columns.input : between,
          FeedsTransform(task) ? between : columns.output};
}

bool Pass::Overlays(int task) const {
  const auto next =
      std::find_if(tasks.begin() + task + 1, tasks.end(),
                   [](const Task& each) { return each.transforms(); });
  return tasks[task].transforms() && LastReader(task) <= next - tasks.begin();
}

int Pass::ComponentOf(int task) const {
  std::vector<int> components(tasks.size());
  absl::c_iota(components, 0);
  for (size_t reader = 0; reader < components.size(); ++reader) {
    for (const int read : tasks[reader].reads) {
      const auto [first, other] =
          std::minmax({components[read], components[reader]});
      absl::c_replace(components, other, first);
    }
  }
  return components[task];
}

std::vector<std::vector<int>> Pass::Strands() const {
  const bool apart = transforms() && slice_axes == 0 &&
                     std::ranges::none_of(tasks, &Task::sums);
  std::vector<std::vector<int>> strands(tasks.size());
  for (int task = 0; task < std::ssize(tasks); ++task)
    strands[apart ? ComponentOf(task) : 0].push_back(task);
  std::erase(strands, std::vector<int>());
  return strands;
}

std::vector<int> LocalAxes(const Graph& graph, const Task& task) {
  std::vector<int> axes;
  for (int axis = 0; axis < graph[task.node].rank(); ++axis) {
    if (graph[task.node].shape[axis] > 1 &&
        !absl::c_linear_search(task.lines, axis))
      axes.push_back(axis);
  }
  return axes;
}

Shape LocalShape(const Graph& graph, const Task& task) {
  Shape shape;
  for (const int axis : LocalAxes(graph, task))
    shape.push_back(graph[task.node].shape[axis]);
  return shape;
}

int64_t MostRounds(const Pass& pass) {
  return std::bit_floor<uint32_t>(
      std::max(1, kMostMapInstructions / (pass.instructions() + 1)));
}

int64_t MapLines(const Pass& pass, const plan::Target& target) {
  if (pass.turns() > 1 || pass.run() > 1) return kMapThreads * pass.run();
  constexpr int64_t kUsualLines = kMapThreads * kMapRounds;
  int64_t rounds = pass.lines() < kUsualLines * target.units ? 1 : kMapRounds;
  // Each workgroup leaves a partial sum.
  if (pass.tasks.front().kind == Task::Kind::kTotal)
    rounds = pass.lines() > kUsualLines ? kTotalRounds : kMapRounds;
  return kMapThreads * std::min(MostRounds(pass), rounds);
}

int CountPasses(const Schedule& schedule) {
  int count = 0;
  for (const Pass& pass : schedule.passes)
    count += pass.planned ? std::ssize(pass.planned->plan.passes) : 1;
  return count;
}

std::string ToString(const Schedule& schedule,
                     std::span<const std::string> kernels) {
  std::string text;
  int count = 0;
  std::vector<int> numbers;
  for (const Pass& pass : schedule.passes) {
    absl::StrAppend(&text, "pass ", numbers.emplace_back(++count));
    if (pass.planned) {
      const int others = std::ssize(pass.planned->plan.passes) - 1;
      absl::StrAppend(&text,
                      others > 0 ? absl::StrCat(" to ", count += others) : "",
                      ": ", kernels[&pass - schedule.passes.data()], "\n");
    } else if (pass.has_own_kernel()) {
      absl::StrAppend(&text, ": ", kernels[&pass - schedule.passes.data()],
                      "\n");
    } else {
      absl::StrAppend(
          &text, ": ", pass.lines(),
          !pass.transforms() && !pass.loops_along_lines ? " elements"
          : pass.columns.input                          ? " columns"
                                                        : " rows",
          pass.columns.input != pass.columns.output ? ", transposed" : "",
          pass.turns() > 1 ? absl::StrCat(", ", pass.turns(), " turns each")
                           : "",
          "; ", kernels[&pass - schedule.passes.data()], "\n");
    }
    for (const Task& task : pass.tasks)
      absl::StrAppend(&text, "  ", ToString(schedule, task), "\n");
  }
  for (const Sweep& sweep : schedule.sweeps) {
    if (!sweep.joint()) continue;
    absl::StrAppend(
        &text, "the ", sweep.pass_count, " passes from pass ",
        numbers[sweep.first_pass], " on go through the cache, as a ",
        sweep.launching == plan::Launching::kRelay ? "relay" : "pipeline",
        " of ", sweep.slices, " slices with a lag of ", sweep.lag, "\n");
  }
  return absl::StrCat(text, "work buffer: ", schedule.work_bytes, " bytes\n");
}

}  // namespace morpho::graph
