module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"

module morpho.graph.shaping;

import morpho.graph.routes;

namespace morpho::graph {
namespace {

// For what an expression has loaded and not yet used.
constexpr int kExpressionRegisters = 8;
// For what a compiler works out before a loop.
constexpr int kLoopRegisters = 16;
constexpr int kMapRegisters = 64;
constexpr int kMostSumBytes = 128;
constexpr int kAlignment = 16;
// What going through LDS multiplies the time of a transform by. It is high, as
// the model does not see that waves then wait at more barriers.
constexpr double kDetour = 2;
// The most elements that a thread stores for a task that has no leader.
constexpr int64_t kMostRounds = 64;
// A task with more times the elements of a transform would have too few
// threads.
constexpr int64_t kMostGrowth = 4;

// To the nearest half, quarter and so on of it, so that a new batch changes
// nothing.
plan::Transfer Shrunk(plan::Transfer transfer, double share) {
  share = std::exp2(std::round(std::log2(share)));
  for (double* count :
       {&transfer.useful_bytes, &transfer.sectors, &transfer.cache_lines,
        &transfer.segments, &transfer.pages})
    *count *= share;
  return transfer;
}

class Shaper {
 public:
  Shaper(const Schedule& schedule, const Pass& pass, const plan::Target& target)
      : schedule_(schedule), pass_(pass), target_(ForGraphs(target)) {
    int64_t lines = pass.chunks;
    for (const LineAxis& axis : pass.axes)
      lines *= axis.summed ? 1 : axis.extent;
    for (const Task& task : pass.tasks)
      options_.push_back(
          task.transforms()
              ? OptionsOf(schedule.graph, schedule.graph[task.node],
                          schedule.precision, lines, pass.columns, target)
              : nullptr);
  }

  // Calls `visit` with each shaping, until it returns false.
  void ForEach(absl::FunctionRef<bool(Shaping)> visit) const {
    const Options* largest = nullptr;
    const auto size = [](const Options& options) {
      int64_t elements = 1;
      for (const plan::Piece& piece : options.route.pass.pieces)
        elements *= piece.length();
      return elements;
    };
    for (const auto& options : options_) {
      if (options == nullptr) continue;
      if (options->all.empty()) return;
      if (largest == nullptr || size(*options) > size(*largest))
        largest = options.get();
    }
    std::set<std::pair<int64_t, int>> tried;
    for (const Option& option : largest->all) {
      if (!tried.emplace(option.shape.lines, option.shape.counts.threads)
               .second)
        continue;
      std::optional<Shaping> shaping = Like(option.shape);
      if (shaping && !visit(*std::move(shaping))) return;
    }
  }

 private:
  // `counts` of task `index`, beside `waiting` registers of other results.
  plan::Counts Within(plan::Counts counts, int index, int64_t waiting) const {
    if (!pass_.tasks[index].reads.empty()) counts.transfers.input = {};
    if (FeedsTransform(index)) counts.transfers.output = {};
    counts.pressure.kept += waiting;
    counts.registers += waiting;
    if (absl::c_count_if(options_, [](const auto& options) {
          return options != nullptr;
        }) > 1)
      counts.registers += kExpressionRegisters;
    if (pass_.Count(true) > 1) counts.registers += kLoopRegisters;
    return counts;
  }

  bool FeedsTransform(int index) const {
    return absl::c_any_of(pass_.tasks, [&](const Task& task) {
      return task.transforms() && absl::c_linear_search(task.reads, index);
    });
  }

  int64_t RegistersOf(const Task& task, const Shaping& shaping) const {
    return plan::DivideUp(HeldBytes(schedule_, pass_, task, 1) * shaping.lines,
                          4 * shaping.threads);
  }

  static double Detour(const Task& task, const Option& option,
                       std::span<const std::optional<Option>> chosen) {
    double factor = 1;
    for (const int read : task.reads)
      factor += chosen[read].value().deals.output == option.deals.input
                    ? 0
                    : kDetour - 1;
    return factor;
  }

  // The best option for task `index` with the lines and the threads of `model`,
  // after those `chosen`.
  std::optional<Option> Choose(
      int index, const plan::Shape& model, int64_t waiting,
      std::span<const std::optional<Option>> chosen) const {
    const Task& task = pass_.tasks[index];
    const Options& options = *options_[index];
    std::optional<Option> best;
    double least = std::numeric_limits<double>::infinity();
    const auto consider = [&](const Option& option) {
      const plan::Counts counts = Within(option.shape.counts, index, waiting);
      const auto& copies = option.shape.outline.copies;
      double cycles = plan::Cycles(counts, target_);
      // A workgroup that has a unit to itself leaves it idle while it loads.
      if (waiting > 0 && (plan::MaySpill(counts, target_) ||
                          plan::Occupancy(counts, target_) < 2))
        return;
      cycles *= Detour(task, option, chosen);
      if ((copies.input && !task.reads.empty()) ||
          (copies.output && FeedsTransform(index)))
        cycles *= kDetour;
      if (cycles >= least) return;
      least = cycles;
      best = option;
    };
    for (const Option& option : options.all) {
      if (option.shape.lines == model.lines &&
          option.shape.counts.threads == model.counts.threads)
        consider(option);
    }
    if (!best) {
      Option forced = options.all.front();
      forced.shape = plan::Resized(forced.shape, options.route, model.lines,
                                   model.counts.threads, target_);
      consider(forced);
    }
    if (best) best->shape.counts = Within(best->shape.counts, index, waiting);
    return best;
  }

  // The LDS of the pass. Results that might stay in registers do, if it
  // `hopes`.
  int64_t LdsBytes(std::span<const std::optional<Option>> chosen,
                   const Shaping& shaping, bool hopes) const {
    int64_t shared = 0;
    int64_t own = 0;
    for (int index = 0; index < std::ssize(pass_.tasks); ++index) {
      const Task& task = pass_.tasks[index];
      if (task.kind == Task::Kind::kTotal)
        shared = std::max<int64_t>(
            shared, shaping.threads * 2 * plan::Bytes(schedule_.precision));
      if (task.kind == Task::Kind::kOverlap)
        own += RingBytes(schedule_, pass_, task, shaping.lines) + kAlignment;
      if (!task.transforms()) continue;
      const Option& option = chosen[index].value();
      shared = std::max(shared, option.shape.counts.lds_bytes);
      bool stays = true;
      for (int reader = index + 1; reader < std::ssize(pass_.tasks); ++reader) {
        const Task& other = pass_.tasks[reader];
        if (!absl::c_linear_search(other.reads, index) ||
            (other.leader == index && other.follows))
          continue;
        stays &=
            hopes &&
            (other.transforms()
                 ? chosen[reader].value().deals.input == option.deals.output
                 : other.leader >= 0 &&
                       chosen[other.leader].value().deals.output ==
                           option.deals.output);
      }
      const int64_t bytes =
          stays ? 0 : HeldBytes(schedule_, pass_, task, shaping.lines);
      if (pass_.Overlays(index)) {
        shared = std::max(shared, bytes);
      } else {
        own += bytes;
      }
    }
    return shared + own;
  }

  std::optional<Shaping> Like(const plan::Shape& model) const {
    Shaping shaping = {model.lines, model.counts.threads};
    std::vector<std::optional<Option>> chosen(pass_.tasks.size());
    int64_t largest = 1;
    for (int index = 0; index < std::ssize(pass_.tasks); ++index) {
      const Task& task = pass_.tasks[index];
      if (!task.transforms()) {
        const int64_t elements =
            plan::Product(LocalShape(schedule_.graph, task));
        if (task.leader < 0 &&
            (elements > kMostGrowth * largest ||
             elements * shaping.lines > kMostRounds * shaping.threads))
          return std::nullopt;
        continue;
      }
      largest =
          std::max(largest, plan::Product(LocalShape(schedule_.graph, task)));
      int64_t waiting = 0;
      for (int other = 0; other < std::ssize(pass_.tasks); ++other) {
        if ((other < index && pass_.LastReader(other) > index) ||
            (pass_.tasks[other].kind == Task::Kind::kAccumulate &&
             SumsInRegisters(schedule_, pass_, pass_.tasks[other], shaping)))
          waiting += RegistersOf(pass_.tasks[other], shaping);
      }
      chosen[index] = Choose(index, model, waiting, chosen);
      if (!chosen[index]) return std::nullopt;
      shaping.detours.push_back(Detour(task, chosen[index].value(), chosen));
      shaping.routes.push_back(options_[index]->route);
      shaping.shapes.push_back(chosen[index].value().shape);
      shaping.registers =
          std::max(shaping.registers, shaping.shapes.back().counts.registers);
    }
    shaping.lds_bytes = LdsBytes(chosen, shaping, /*hopes=*/true);
    shaping.sure =
        LdsBytes(chosen, shaping, /*hopes=*/false) <= target_.group_lds_bytes;
    // Overlapping frames, and results that shrink, move less than a plan would.
    double bytes = 0;
    for (const plan::Shape& shape : shaping.shapes)
      bytes += shape.counts.transfers.input.useful_bytes +
               shape.counts.transfers.output.useful_bytes;
    const double share = std::min(
        1.0, pass_.bytes * static_cast<double>(shaping.lines) /
                 static_cast<double>(pass_.Count(false) * pass_.Count(true)) /
                 bytes);
    for (const plan::Shape& shape : shaping.shapes) {
      plan::Counts& counts = shaping.counts.emplace_back(shape.counts);
      for (const plan::Side side : plan::kSides)
        counts.transfers[side] = Shrunk(counts.transfers[side], share);
      counts.groups = model.counts.groups;
    }
    shaping.cycles =
        CyclesOf(shaping, shaping.registers, shaping.lds_bytes, target_);
    if (std::isinf(shaping.cycles)) return std::nullopt;
    return shaping;
  }

  const Schedule& schedule_;
  const Pass& pass_;
  const plan::Target target_;
  // Null for a task that does not transform.
  std::vector<std::shared_ptr<const Options>> options_;
};

}  // namespace

int64_t HeldPitch(const Graph& graph, const Task& task, int64_t lines) {
  // An odd one spreads the lines over the banks.
  return plan::Product(LocalShape(graph, task)) | (lines > 1 ? 1 : 0);
}

int64_t HeldBytes(const Schedule& schedule, const Pass& pass, const Task& task,
                  int64_t lines) {
  return plan::RoundUp(
      lines * HeldPitch(schedule.graph, task, pass.columns ? 1 : lines) *
          Layout{schedule.precision, schedule.graph[task.node].complex}
              .element_bytes(),
      kAlignment);
}

bool SumsInRegisters(const Schedule& schedule, const Pass& pass,
                     const Task& task, const Shaping& shaping) {
  return HeldBytes(schedule, pass, task, 1) * shaping.lines <=
         kMostSumBytes * shaping.threads;
}

int64_t RingBytes(const Schedule& schedule, const Pass& pass, const Task& task,
                  int64_t lines) {
  const Node& overlap = schedule.graph[task.overlap];
  return lines * (pass.reach.value() + 1) * overlap.step *
         Layout{schedule.precision, overlap.complex}.element_bytes();
}

bool CanShape(const Schedule& schedule, const Pass& pass,
              const plan::Target& target, bool hopes) {
  bool sure = !pass.transforms();
  if (!sure)
    Shaper(schedule, pass, target).ForEach([&](const Shaping& shaping) {
      sure = shaping.sure || hopes;
      return !sure;
    });
  return sure;
}

double CyclesOf(const Shaping& shaping, int registers, int64_t lds_bytes,
                const plan::Target& target) {
  double cycles = 0;
  for (size_t index = 0; index < shaping.counts.size(); ++index) {
    plan::Counts counts = shaping.counts[index];
    counts.registers = registers;
    counts.lds_bytes = lds_bytes;
    cycles += plan::Cycles(counts, target) * shaping.detours[index];
  }
  return cycles;
}

std::vector<Shaping> ShapingsOf(const Schedule& schedule, const Pass& pass,
                                const plan::Target& target) {
  if (!pass.transforms())
    return {{.lines = MapLines(pass),
             .threads = kMapThreads,
             .registers = kMapRegisters}};
  std::vector<Shaping> shapings;
  Shaper(schedule, pass, target).ForEach([&](Shaping shaping) {
    shapings.push_back(std::move(shaping));
    return true;
  });
  std::ranges::stable_sort(shapings, {}, &Shaping::cycles);
  return shapings;
}

std::vector<plan::Kernel> KernelsOf(const Shaping& shaping,
                                    const plan::Target& target) {
  std::vector<plan::Kernel> kernels;
  for (const plan::Shape& shape : shaping.shapes) {
    // An exchange may not grow into the room that results need.
    plan::Target tight = ForGraphs(target);
    if (shaping.shapes.size() > 1 ||
        shaping.lds_bytes > target.group_lds_bytes / 2)
      tight.group_lds_bytes = static_cast<int>(shape.counts.lds_bytes);
    kernels.push_back(
        plan::MakeKernel(shaping.routes[kernels.size()], shape, tight));
  }
  return kernels;
}

}  // namespace morpho::graph
