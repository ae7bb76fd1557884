module;

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"

module morpho.graph.planning.shaping;

import morpho.graph.planning.routes;
import morpho.graph.rewriting.expressions;

namespace morpho::graph {
namespace {

// For what an expression has loaded and not yet used.
constexpr int kExpressionRegisters = 8;
// And for a long one: one for every few of its instructions beyond these.
constexpr int kFreeInstructions = 64;
constexpr int kRegisterInstructions = 4;
// For what a compiler works out before a loop.
constexpr int kLoopRegisters = 16;
constexpr int kMapRegisters = 64;
constexpr int kMostSumBytes = 128;
// A workgroup that has a unit to itself leaves it idle while it loads, unless
// it has this many threads.
constexpr int kLeastLoneThreads = 512;
constexpr int kAlignment = 16;
// The most elements that a thread stores for a task that has no producer.
constexpr int64_t kMostRounds = 64;
// A thread with more instructions is slow to compile, so its shape comes last.
constexpr double kMostThreadInstructions = 12000;
// A task with more times the elements of a transform would have too few
// threads.
constexpr int64_t kMostGrowth = 4;
// In a pass that loops along its lines: the elements that a thread should have,
// and the workgroup for lines that leave it too many.
constexpr int64_t kLineElements = 4;
constexpr int64_t kMostLineElements = 64;
constexpr int kLongLineThreads = 1024;

std::vector<Shaping> ShapingsAlongLines(const Graph& graph, const Pass& pass) {
  int64_t elements = 1;
  for (const Task& task : pass.tasks)
    elements = std::max(elements, plan::Product(LocalShape(graph, task)));
  // A power of four, so that a new extent seldom changes the kernel.
  int64_t parts = 1;
  while (parts < kMapThreads &&
         (parts * kLineElements < elements || pass.lines() == 1))
    parts *= 4;
  std::vector<Shaping> shapings;
  if (elements > kMostLineElements * kMapThreads)
    shapings.push_back(
        {.threads = kLongLineThreads, .registers = kMapRegisters});
  shapings.push_back({.lines = kMapThreads / parts,
                      .threads = kMapThreads,
                      .registers = kMapRegisters});
  return shapings;
}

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

// An option, and the route that it is one of.
struct Choice : Option {
  const plan::Route* route = nullptr;
};

// The routes that a task could take; none if it does not transform.
using Ways = std::vector<std::shared_ptr<const Options>>;

std::vector<Ways> WaysOf(const Graph& graph, const Pass& pass,
                         const plan::Target& target) {
  int64_t lines = pass.chunks;
  for (const LineAxis& axis : pass.axes) lines *= axis.summed ? 1 : axis.extent;
  std::vector<Ways> ways(pass.tasks.size());
  for (int index = 0; index < std::ssize(ways); ++index) {
    if (!pass.tasks[index].transforms()) continue;
    for (const bool through_complex : {false, true})
      ways[index].push_back(
          OptionsOf(graph, graph[pass.tasks[index].node], pass.precision, lines,
                    pass.ColumnsOf(index), target, through_complex));
  }
  return ways;
}

class Shaper {
 public:
  // It chooses among the `ways` of each task.
  Shaper(const Schedule& schedule, const Pass& pass, std::vector<Ways> ways,
         const plan::Target& target)
      : schedule_(schedule),
        pass_(pass),
        target_(ForGraphs(target)),
        ways_(std::move(ways)) {
    largest_ = static_cast<int>(
        std::ranges::max_element(ways_, {}, ElementsOf) - ways_.begin());
    for (const Task& task : pass.tasks)
      like_largest_.push_back(task.transforms() && task.reads.empty() &&
                              pass_.FeedsTransform(largest_) &&
                              ways_[like_largest_.size()].front()->route ==
                                  ways_[largest_].front()->route);
  }

  // Calls `visit` with each shaping, until it returns false.
  void ForEach(absl::FunctionRef<bool(Shaping)> visit) const {
    if (absl::c_any_of(ways_, [](const Ways& ways) {
          return !ways.empty() && ways.front()->all.empty();
        }))
      return;
    std::set<Kind> tried;
    for (const auto& options : ways_[largest_]) {
      for (const Option& option : options->all) {
        if (!tried.insert(KindOf(option, largest_)).second) continue;
        std::optional<Shaping> shaping = Like(option);
        if (shaping && !visit(*std::move(shaping))) return;
      }
    }
  }

 private:
  using Chosen = std::span<const std::optional<Choice>>;

  // The lines, the threads, and how results are distributed if that matters.
  using Kind = std::tuple<int64_t, int, absl::Span<const int64_t>>;

  static int64_t ElementsOf(const Ways& ways) {
    if (ways.empty()) return 0;
    int64_t elements = 1;
    for (const plan::Piece& piece : ways.front()->route.pass.pieces)
      elements *= piece.length();
    return elements;
  }

  // The best option for a transform may not be the best for those that read it.
  // So each way to distribute its results is tried, for the largest and its
  // equals.
  Kind KindOf(const Option& option, int index) const {
    return {option.shape.lines, option.shape.counts.threads,
            like_largest_[index]
                ? absl::MakeConstSpan(option.distributions.output)
                : absl::Span<const int64_t>()};
  }

  // `counts` of task `index`, beside `waiting` registers of other results.
  plan::Counts Within(plan::Counts counts, int index, int64_t waiting) const {
    if (!pass_.tasks[index].reads.empty()) counts.transfers.input = {};
    if (pass_.FeedsTransform(index)) counts.transfers.output = {};
    counts.pressure.kept += waiting;
    counts.registers += waiting;
    if (absl::c_count_if(pass_.tasks, std::mem_fn(&Task::transforms)) > 1)
      counts.registers += kExpressionRegisters;
    counts.registers +=
        std::max(0, pass_.tasks[index].instructions - kFreeInstructions) /
        kRegisterInstructions;
    if (pass_.Count(true) > 1) counts.registers += kLoopRegisters;
    return counts;
  }

  int64_t RegistersOf(const Task& task, const Shaping& shaping) const {
    return plan::DivideUp(HeldBytes(schedule_, pass_, task, 1) * shaping.lines,
                          4 * shaping.threads);
  }

  double Detour(const Task& task, const Option& option, Chosen chosen) const {
    double factor = 1;
    for (const int read : task.reads)
      factor += chosen[read].value().distributions.output ==
                        option.distributions.input
                    ? 0
                    : target_.weights.detour - 1;
    return factor;
  }

  // The best option for task `index` of the same kind as `model`, after those
  // `chosen`.
  std::optional<Choice> Choose(int index, const Option& model, int64_t waiting,
                               Chosen chosen) const {
    const Task& task = pass_.tasks[index];
    std::optional<Choice> best;
    double least = std::numeric_limits<double>::infinity();
    const auto consider = [&](const Option& option, const plan::Route& route) {
      const plan::Counts counts = Within(option.shape.counts, index, waiting);
      const auto& copies = option.shape.outline.copies;
      double cycles = plan::Cycles(counts, target_);
      if (waiting > 0 && (plan::MaySpill(counts, target_) ||
                          (plan::Occupancy(counts, target_) < 2 &&
                           counts.threads < kLeastLoneThreads)))
        return;
      cycles *= Detour(task, option, chosen);
      if ((copies.input && !task.reads.empty()) ||
          (copies.output && pass_.FeedsTransform(index)))
        cycles *= target_.weights.detour;
      if (cycles >= least) return;
      least = cycles;
      best = {option, &route};
    };
    for (const auto& options : ways_[index]) {
      for (const Option& option : options->all) {
        if (KindOf(option, index) == KindOf(model, index))
          consider(option, options->route);
      }
    }
    if (!best) {
      const Options& options = *ways_[index].front();
      Option forced = options.all.front();
      forced.shape =
          plan::Resized(forced.shape, options.route, model.shape.lines,
                        model.shape.counts.threads, target_);
      consider(forced, options.route);
    }
    if (best) best->shape.counts = Within(best->shape.counts, index, waiting);
    return best;
  }

  // The LDS of the pass. Results that might stay in registers do, if it
  // `speculates`.
  int64_t LdsBytes(Chosen chosen, const Shaping& shaping,
                   bool speculates) const {
    int64_t shared = 0;
    int64_t own = 0;
    int64_t partial = 0;
    for (int index = 0; index < std::ssize(pass_.tasks); ++index) {
      const Task& task = pass_.tasks[index];
      if (task.kind == Task::Kind::kTotal)
        shared = std::max<int64_t>(
            shared,
            shaping.threads * 2 * plan::Bytes(schedule_.graph[task.node].type));
      if (task.kind == Task::Kind::kAlongLine) {
        const int bytes = schedule_.graph[task.node].element_bytes();
        own += shaping.lines * bytes + kAlignment;
        partial =
            std::max<int64_t>(partial, shaping.threads * bytes + kAlignment);
      }
      if (task.kind == Task::Kind::kOverlap)
        own += RingBytes(schedule_, pass_, task, shaping.lines) + kAlignment;
      if (task.kind == Task::Kind::kAccumulate &&
          shaping.sums == SumStorage::kLds)
        own += HeldBytes(schedule_, pass_, task, shaping.lines) + kAlignment;
      if (!task.produces()) continue;
      const Option& option = chosen[index].value();
      shared = std::max(shared, option.shape.counts.lds_bytes);
      bool stays = true;
      for (int reader = index + 1; reader < std::ssize(pass_.tasks); ++reader) {
        const Task& other = pass_.tasks[reader];
        const int producer = other.ProducerIn(shaping.lines);
        if (!absl::c_linear_search(other.reads, index) ||
            (producer == index && other.follows))
          continue;
        stays &= speculates &&
                 (other.transforms()
                      ? chosen[reader].value().distributions.input ==
                            option.distributions.output
                      : producer >= 0 &&
                            chosen[producer].value().distributions.output ==
                                option.distributions.output);
      }
      const int64_t bytes =
          stays ? 0 : HeldBytes(schedule_, pass_, task, shaping.lines);
      if (pass_.Overlays(index)) {
        shared = std::max(shared, bytes);
      } else {
        own += bytes;
      }
    }
    return shared + own + partial;
  }

  // What sums that wait in `storage` add to the time, as a share.
  double SumCost(SumStorage storage) const {
    if (storage == SumStorage::kRegisters) return 0;
    double sums = 0;
    double results = 0;
    for (const Task& task : pass_.tasks) {
      const auto bytes =
          static_cast<double>(HeldBytes(schedule_, pass_, task, 1));
      if (task.kind == Task::Kind::kAccumulate) sums += bytes;
      if (task.transforms()) results += bytes;
    }
    return sums / results *
           (storage == SumStorage::kLds ? target_.weights.lds_sum
                                        : target_.weights.memory_sum);
  }

  // Adds those of each task to the counts of its transform, or of the one
  // before.
  void CountExpressions(Shaping& shaping) const {
    const double each = shaping.lines > 1 && !pass_.columns.input
                            ? target_.weights.several_rows
                            : 1;
    int transforms = 0;
    for (const Task& task : pass_.tasks) {
      transforms += task.transforms() ? 1 : 0;
      plan::Counts& counts = shaping.counts[std::max(transforms - 1, 0)];
      const double instructions =
          each * task.instructions *
          static_cast<double>(shaping.lines *
                              plan::Product(LocalShape(schedule_.graph, task)));
      counts.float_operations += instructions;
      counts.serial.floats +=
          target_.weights.serial_share * instructions / shaping.threads;
    }
  }

  // Of the same kind as `model`, with the best room for its sums.
  std::optional<Shaping> Like(const Option& model) const {
    int64_t sum_bytes = 0;
    for (const Task& task : pass_.tasks) {
      if (task.kind == Task::Kind::kAccumulate)
        sum_bytes = std::max(sum_bytes, HeldBytes(schedule_, pass_, task, 1) *
                                            model.shape.lines);
    }
    for (const SumStorage sums :
         {SumStorage::kRegisters, SumStorage::kLds, SumStorage::kMemory}) {
      if (sums == SumStorage::kRegisters &&
          sum_bytes > kMostSumBytes * model.shape.counts.threads)
        continue;
      std::optional<Shaping> shaping = Like(model, sums);
      if (shaping || sum_bytes == 0) return shaping;
    }
    return std::nullopt;
  }

  std::optional<Shaping> Like(const Option& model, SumStorage sums) const {
    Shaping shaping = {model.shape.lines, model.shape.counts.threads, sums};
    std::vector<std::optional<Choice>> chosen(pass_.tasks.size());
    int64_t largest = 1;
    for (int index = 0; index < std::ssize(pass_.tasks); ++index) {
      const Task& task = pass_.tasks[index];
      if (task.kind == Task::Kind::kHold) chosen[index] = chosen[task.producer];
      if (!task.transforms()) {
        const int64_t elements =
            plan::Product(LocalShape(schedule_.graph, task));
        if (task.ProducerIn(shaping.lines) < 0 &&
            (elements >
                 kMostGrowth *
                     (task.holds() ? ElementsOf(ways_[largest_]) : largest) ||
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
             sums == SumStorage::kRegisters))
          waiting += RegistersOf(pass_.tasks[other], shaping);
      }
      chosen[index] = Choose(index, model, waiting, chosen);
      if (!chosen[index]) return std::nullopt;
      shaping.detours.push_back(Detour(task, chosen[index].value(), chosen) *
                                (1 + SumCost(sums)));
      shaping.routes.push_back(*chosen[index].value().route);
      shaping.shapes.push_back(chosen[index].value().shape);
      shaping.registers =
          std::max(shaping.registers, shaping.shapes.back().counts.registers);
    }
    shaping.lds_bytes = LdsBytes(chosen, shaping, /*speculates=*/true);
    const int64_t most_bytes = LdsBytes(chosen, shaping, /*speculates=*/false);
    shaping.always_fits = most_bytes <= target_.group_lds_bytes;
    shaping.spare_lds_bytes = std::max<int64_t>(
        0, std::min<int64_t>(
               target_.group_lds_bytes -
                   (shaping.always_fits ? most_bytes : shaping.lds_bytes),
               target_.unit_lds_bytes /
                       OccupancyOf(shaping, shaping.lds_bytes, target_) -
                   target_.reserved_lds_bytes - shaping.lds_bytes) -
               plan::kRelayLdsBytes);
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
      counts.groups = model.shape.counts.groups;
    }
    CountExpressions(shaping);
    shaping.cycles =
        CyclesOf(shaping, std::nullopt, shaping.needs(), {}, target_);
    if (std::isinf(shaping.cycles)) return std::nullopt;
    return shaping;
  }

  const Schedule& schedule_;
  const Pass& pass_;
  const plan::Target target_;
  std::vector<Ways> ways_;
  // The first transform with the most elements; and if another reads that,
  // which tasks are the same transform of arrays.
  int largest_ = 0;
  std::vector<bool> like_largest_;
};

}  // namespace

int64_t HeldPitch(const Graph& graph, const Task& task, int64_t lines) {
  // An odd one spreads the lines over the banks.
  return plan::Product(LocalShape(graph, task)) | (lines > 1 ? 1 : 0);
}

int64_t HeldBytes(const Schedule& schedule, const Pass& pass, const Task& task,
                  int64_t lines) {
  return plan::RoundUp(
      lines * HeldPitch(schedule.graph, task, pass.columns.output ? 1 : lines) *
          schedule.graph[task.node].element_bytes(),
      kAlignment);
}

int64_t RingBytes(const Schedule& schedule, const Pass& pass, const Task& task,
                  int64_t lines) {
  const Node& overlap = schedule.graph[task.overlap];
  return lines * (pass.reach.value() + 1) * overlap.step *
         overlap.element_bytes();
}

bool CanShape(const Schedule& schedule, const Pass& pass,
              const plan::Target& target, bool speculates) {
  bool fits = !pass.transforms();
  if (!fits)
    Shaper(schedule, pass, WaysOf(schedule.graph, pass, target), target)
        .ForEach([&](const Shaping& shaping) {
          fits = shaping.always_fits || speculates;
          return !fits;
        });
  return fits;
}

int OccupancyOf(const Shaping& shaping, int64_t lds_bytes,
                const plan::Target& target) {
  return std::max(1, plan::Occupancy({.threads = shaping.threads,
                                      .registers = shaping.registers,
                                      .lds_bytes = lds_bytes},
                                     target));
}

double CyclesOf(const Shaping& shaping, std::optional<int64_t> lines,
                const plan::Counts& needs, const plan::Caching& caching,
                const plan::Target& target) {
  double cycles = 0;
  for (size_t index = 0; index < shaping.counts.size(); ++index) {
    plan::Counts counts = shaping.counts[index];
    counts.registers = needs.registers;
    counts.lds_bytes = needs.lds_bytes;
    counts.caching = caching;
    if (lines) {
      counts.groups =
          static_cast<double>(plan::DivideUp(*lines, shaping.lines));
      counts.caching.launches /= static_cast<double>(shaping.counts.size());
    }
    cycles += plan::Cycles(counts, target) * shaping.detours[index];
  }
  return cycles;
}

std::vector<Shaping> ShapingsOf(const Schedule& schedule, const Pass& pass,
                                const plan::Target& target) {
  if (pass.loops_along_lines) return ShapingsAlongLines(schedule.graph, pass);
  if (!pass.transforms())
    return {{.lines = MapLines(pass, target),
             .threads = kMapThreads,
             .registers = kMapRegisters}};
  std::vector<Shaping> shapings;
  Shaper(schedule, pass, WaysOf(schedule.graph, pass, target), target)
      .ForEach([&](Shaping shaping) {
        shapings.push_back(std::move(shaping));
        return true;
      });
  double instructions = 0;
  for (const Task& task : pass.tasks) {
    const Node& node = schedule.graph[task.node];
    instructions +=
        static_cast<double>(plan::Product(LocalShape(schedule.graph, task))) *
        (task.instructions +
         (task.transforms() ? InstructionsOf(node.transform) : 0));
  }
  const auto code = [&](const Shaping& shaping) {
    return instructions * static_cast<double>(shaping.lines) / shaping.threads;
  };
  std::ranges::stable_sort(shapings, {}, [&](const Shaping& shaping) {
    const double cold =
        std::max(0.0, code(shaping) - target.weights.resident_code);
    return std::pair(code(shaping) > kMostThreadInstructions,
                     shaping.cycles + target.weights.cold_code * cold);
  });
  return shapings;
}

std::optional<Shaping> ShapingNamed(std::span<const std::string>& words,
                                    const Schedule& schedule, const Pass& pass,
                                    const plan::Target& target) {
  std::vector<Ways> all = WaysOf(schedule.graph, pass, target);
  for (Ways& ways : all) {
    if (ways.empty()) continue;
    if (words.empty()) return std::nullopt;
    for (auto& options : ways)
      options = OptionNamed(words.front(), *options, target);
    std::erase(ways, nullptr);
    if (ways.empty()) return std::nullopt;
    words = words.subspan(1);
  }
  std::optional<Shaping> named;
  Shaper(schedule, pass, std::move(all), target).ForEach([&](Shaping shaping) {
    named = std::move(shaping);
    return false;
  });
  return named;
}

std::vector<plan::Kernel> KernelsOf(const Shaping& shaping,
                                    const plan::Target& target) {
  std::vector<plan::Kernel> kernels;
  for (const plan::Shape& shape : shaping.shapes) {
    // An exchange may not grow into the room that results need.
    plan::Target tight = ForGraphs(target);
    tight.group_lds_bytes =
        static_cast<int>(shape.counts.lds_bytes + shaping.spare_lds_bytes);
    plan::Route route = shaping.routes[kernels.size()];
    route.twiddles_first = true;
    kernels.push_back(plan::MakeKernel(route, shape, tight));
  }
  return kernels;
}

}  // namespace morpho::graph
