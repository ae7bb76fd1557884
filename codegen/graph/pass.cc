module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.graph.pass;

import morpho.codegen.generate.butterfly;
import morpho.codegen.generate.steps;
import morpho.codegen.generate.tile;
import morpho.codegen.graph.arithmetic;
import morpho.codegen.graph.expressions;
import morpho.codegen.graph.lines;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.codegen.ir.pairing;
import morpho.codegen.ir.prefetching;
import morpho.graph.routes;

namespace morpho::codegen {
namespace {

using graph::Task;

// The threads that add up a workgroup's total. Every wave has a multiple of
// them.
constexpr int kAdders = 32;
constexpr size_t kReloaded = 8;

// What only generating a kernel tells. It is generated again until nothing is
// new.
struct Findings {
  // The tasks whose results are read by other threads than hold them.
  std::set<int> in_lds;
  int accumulators = 0;

  bool operator==(const Findings&) const = default;
};

class Generator {
 public:
  Generator(const graph::Schedule& schedule, const graph::Pass& pass,
            const graph::Shaping& shaping,
            std::span<const plan::Kernel> kernels, bool aligned,
            Findings findings)
      : schedule_(schedule),
        pass_(pass),
        shaping_(shaping),
        kernels_(kernels),
        assumed_(findings),
        found_(std::move(findings)),
        builder_(schedule.precision),
        indexer_(builder_),
        arrays_(schedule, builder_, indexer_, aligned),
        lines_(pass, shaping.lines, builder_, indexer_, arrays_),
        evaluator_(schedule, pass, builder_, indexer_, arrays_,
                   [this](int node, const Point& point) {
                     return ReadHeld(node, point);
                   }),
        results_(pass.tasks.size()) {}

  const Findings& findings() const { return found_; }

  GraphKernel Run() {
    LayOutLds();
    for (int index = 0; index < assumed_.accumulators; ++index)
      accumulators_.push_back(builder_.Variable(builder_.Real(0)));
    if (pass_.reach) ClearRing();
    lines_.Loop([&] {
      for (int index = 0; index < std::ssize(pass_.tasks); ++index) {
        if (pass_.transforms()) arrays_.Forget();
        const Task::Kind kind = pass_.tasks[index].kind;
        kind == Task::Kind::kTransform ? Transform(index)
        : kind == Task::Kind::kOverlap ? OverlapAndAdd(index)
                                       : Drain(index);
      }
    });
    for (int index = 0; index < std::ssize(pass_.tasks); ++index) {
      if (pass_.tasks[index].kind == Task::Kind::kTotal) StoreTotal(index);
    }
    found_.accumulators = accumulators_taken_;
    GraphKernel kernel = {std::move(builder_).Finish(), arrays_.numbers(),
                          plan::DivideUp(pass_.lines(), shaping_.lines)};
    kernel.program.threads = shaping_.threads;
    kernel.program.lds_bytes = static_cast<int>(lds_bytes_);
    return kernel;
  }

 private:
  struct Result {
    // Their indices are along the local axes of the task.
    std::vector<Port> ports;
    int64_t lds_start = 0;
    // Of a total: its accumulator.
    int accumulator = 0;
  };

  const graph::Node& NodeOf(int index) const {
    return schedule_.graph[pass_.tasks[index].node];
  }
  int BytesOf(int index) const {
    return graph::Layout{schedule_.precision, NodeOf(index).complex}
        .element_bytes();
  }
  Complex Zero() { return {builder_.Real(0), builder_.Real(0)}; }
  Index Thread() {
    return indexer_.Unknown(builder_.Thread(), shaping_.threads - 1);
  }

  // First comes what the exchanges share with results that are soon done with.
  void LayOutLds() {
    const auto bytes = [&](int index) {
      return graph::HeldBytes(schedule_, pass_, pass_.tasks[index],
                              shaping_.lines);
    };
    for (const plan::Kernel& kernel : kernels_)
      lds_bytes_ = std::max<int64_t>(lds_bytes_, kernel.lds.bytes);
    for (int index = 0; index < std::ssize(pass_.tasks); ++index) {
      if (pass_.tasks[index].kind == Task::Kind::kTotal)
        lds_bytes_ =
            std::max<int64_t>(lds_bytes_, shaping_.threads * BytesOf(index));
      if (assumed_.in_lds.contains(index) && pass_.Overlays(index))
        lds_bytes_ = std::max(lds_bytes_, bytes(index));
    }
    for (const int index : assumed_.in_lds) {
      if (pass_.Overlays(index)) continue;
      results_[index].lds_start = plan::RoundUp(lds_bytes_, BytesOf(index));
      lds_bytes_ = results_[index].lds_start + bytes(index);
    }
    if (!pass_.reach) return;
    const int index = Overlapper();
    results_[index].lds_start = plan::RoundUp(lds_bytes_, BytesOf(index));
    lds_bytes_ =
        results_[index].lds_start +
        graph::RingBytes(schedule_, pass_, pass_.tasks[index], shaping_.lines);
  }

  Address HeldAddress(int index, const Index& line,
                      std::span<const Index> indices) {
    const Task& task = pass_.tasks[index];
    Index element;
    auto each = indices.begin();
    for (const int64_t extent : graph::LocalShape(schedule_.graph, task))
      element = element * extent + *each++;
    const Index cell =
        pass_.columns
            ? element * shaping_.lines + line
            : line * graph::HeldPitch(schedule_.graph, task, shaping_.lines) +
                  element;
    return indexer_.AddressOf(
        kLds, cell * BytesOf(index) + results_[index].lds_start);
  }

  Complex LoadLds(int index, const Address& address, Value exists) {
    const bool complex = NodeOf(index).complex;
    const auto [real, imaginary] = builder_.Load(
        builder_.real(), schedule_.precision, complex ? 2 : 1, address, exists);
    return {real, complex ? imaginary : builder_.Real(0)};
  }

  void StoreLds(int index, const Address& address, Value exists,
                Complex value) {
    builder_.Store(schedule_.precision, address, exists, value.real,
                   NodeOf(index).complex ? value.imaginary : kNoValue);
  }

  Complex ReadHeld(int node, const Point& point) {
    if (schedule_.graph[node].op == graph::Op::kOverlapAdd)
      return absl::c_find_if(
                 results_[Overlapper()].ports,
                 [&](const Port& port) {
                   return port.line == point.line &&
                          port.indices.front() ==
                              point.at[schedule_.graph[node].axis].index;
                 })
          ->value;
    const int index = static_cast<int>(
        absl::c_find_if(pass_.tasks,
                        [&](const Task& task) {
                          return task.transforms() && task.node == node;
                        }) -
        pass_.tasks.begin());
    std::vector<Index> indices;
    for (const int axis : graph::LocalAxes(schedule_.graph, pass_.tasks[index]))
      indices.push_back(point.at[axis].index);
    const Value wanted = builder_.And(point.exists, point.active);
    const auto equal = [&](const Index& a, const Index& b) {
      return indexer_.AreEqual(a, b);
    };
    // What is in LDS for one reader need not also wait in registers for
    // another.
    const bool in_lds = assumed_.in_lds.contains(index);
    for (const Port& port : results_[index].ports) {
      if (!in_lds && absl::c_equal(port.indices, indices, equal) &&
          equal(port.line, point.line) &&
          (builder_.Implies(wanted, port.sound) ||
           builder_.Implies(wanted, port.exists)))
        return port.value;
    }
    found_.in_lds.insert(index);
    return LoadLds(index, HeldAddress(index, point.line, indices),
                   point.exists);
  }

  // The element of `task` on the line and at the indices of `port`, which are
  // along `axes`.
  Point PointOf(const Task& task, const Port& port, std::span<const int> axes,
                const Coordinates& line) const {
    Point point = {port.line, Coordinates(schedule_.graph[task.node].rank()),
                   port.exists, port.active, port.paired};
    for (size_t index = 0; index < axes.size(); ++index)
      point.at[axes[index]] = {port.indices[index]};
    for (size_t index = 0; index < line.size(); ++index)
      point.at[task.lines[index]] = line[index];
    return point;
  }

  // The first of the tasks that hand elements to one another with task `index`.
  int FamilyOf(int index) const {
    std::vector<int> families(pass_.tasks.size());
    absl::c_iota(families, 0);
    for (size_t reader = 0; reader < families.size(); ++reader) {
      for (const int read : pass_.tasks[reader].reads) {
        const auto [first, other] =
            std::minmax({families[read], families[reader]});
        absl::c_replace(families, other, first);
      }
    }
    return families[index];
  }

  // Kernels only transform forward. Backward is the same between conjugations.
  void Transform(int index) {
    const Task& task = pass_.tasks[index];
    const graph::Node& node = NodeOf(index);
    const bool conjugates = node.transform.backward &&
                            node.transform.kind != plan::Kind::kRealToReal;
    std::vector<int> axes;
    for (const graph::TransformedAxis& each :
         graph::DimensionsOf(node.transform))
      axes.push_back(each.axis);
    std::vector<Port>& results = results_[index].ports;
    results = Embed(
        kernels_[transforms_], {transforms_, FamilyOf(index)}, builder_,
        indexer_, [&](std::span<Port> ports) {
          std::vector<Point> points;
          for (const Port& port : ports)
            points.push_back(
                PointOf(task, port, axes, lines_.Find(port.line).at));
          evaluator_.Evaluate(
              node.operands.front(), false, points,
              [&](size_t which, Complex value) {
                ports[which].value = Select(
                    builder_, ports[which].exists,
                    conjugates ? Conjugate(builder_, value) : value, Zero());
              });
          // The LDS is free once all have read what was there.
          if (lds_bytes_ > 0 && (transforms_ > 0 || pass_.Count(true) > 1))
            builder_.Barrier();
        });
    for (Port& port : results) {
      if (conjugates) port.value = Conjugate(builder_, port.value);
      // The second half of a negacyclic axis is the imaginary part.
      if (conjugates &&
          node.transform.axes.back().basis == plan::Basis::kNegacyclic &&
          (&port - results.data()) % 2 == 1)
        port.value.real = builder_.Negate(port.value.real);
      port.value =
          Scale(builder_, port.value, builder_.Real(node.transform.scale));
      if (node.transform.measure != plan::Measure::kNone)
        port.value = Compute(builder_,
                             node.transform.measure == plan::Measure::kPower
                                 ? graph::Op::kNorm
                                 : graph::Op::kAbsolute,
                             true, {&port.value, 1});
      const std::vector<Index> by_dimension = std::exchange(port.indices, {});
      for (const int axis : graph::LocalAxes(schedule_.graph, task))
        port.indices.push_back(
            by_dimension[absl::c_find(axes, axis) - axes.begin()]);
    }
    if (assumed_.in_lds.contains(index)) {
      if (pass_.Overlays(index) && kernels_[transforms_].lds.bytes > 0)
        builder_.Barrier();
      for (const Port& port : results)
        StoreLds(index, HeldAddress(index, port.line, port.indices),
                 port.exists, port.value);
      builder_.Barrier();
    }
    ++transforms_;
  }

  // The elements of a tile whose lines have `shape`, dealt to the threads in
  // the order of memory.
  std::vector<Port> Deal(const graph::Shape& shape) {
    const int64_t line = plan::Product(shape);
    const int64_t count = line * shaping_.lines;
    // With whole lines in each round, a thread has the same place in all of
    // them, and works out once what depends on that.
    const int64_t whole = shaping_.threads / line * line;
    const int64_t each = !pass_.columns && 3 * whole >= 2 * shaping_.threads
                             ? whole
                             : shaping_.threads;
    const Value busy = indexer_.Less(Thread(), each);
    const Index thread = indexer_.Unknown(
        indexer_.Compute(indexer_.Select(busy, Thread(), 0)), each - 1);
    std::vector<Port> ports;
    for (int64_t first = 0; first < count; first += each) {
      Port& port = ports.emplace_back();
      const Value inside = indexer_.Less(thread + first, count);
      port.exists = port.active = builder_.And(busy, inside);
      Index rest = indexer_.Select(inside, thread + first, 0);
      if (!rest.is_constant() && builder_.IntegerOf(inside) != 1)
        rest = indexer_.Bounded(rest, count - 1);
      port.indices.resize(shape.size());
      if (pass_.columns && !shape.empty())
        std::tie(rest, port.line) = indexer_.Divide(rest, shaping_.lines);
      for (int axis = std::ssize(shape) - 1; axis >= 0; --axis)
        std::tie(rest, port.indices[axis]) = indexer_.Divide(rest, shape[axis]);
      if (!pass_.columns || shape.empty()) port.line = rest;
    }
    return ports;
  }

  std::vector<Port> PortsOf(const Task& task) {
    return task.leader >= 0 ? results_[task.leader].ports
                            : Deal(graph::LocalShape(schedule_.graph, task));
  }

  int Overlapper() const {
    return static_cast<int>(
        std::ranges::find(pass_.tasks, Task::Kind::kOverlap, &Task::kind) -
        pass_.tasks.begin());
  }

  // The ring of each line has the running sums of one frame, in blocks of a
  // hop. Each turn completes one block, which becomes the last of the next
  // frame.
  Address RingAddress(const Index& line, const Index& element,
                      const Index& turn) {
    const int index = Overlapper();
    const int64_t hop = schedule_.graph[pass_.tasks[index].overlap].step;
    const int64_t blocks = pass_.reach.value() + 1;
    const auto [block, within] = indexer_.Divide(element, hop);
    const Index shifted =
        block +
        indexer_.Unknown(indexer_.Compute(indexer_.Remainder(turn, blocks)),
                         blocks - 1);
    const Index place = indexer_.Select(indexer_.Less(shifted, blocks), shifted,
                                        shifted - blocks) *
                            hop +
                        within;
    return indexer_.AddressOf(kLds,
                              (pass_.columns ? place * shaping_.lines + line
                                             : line * (blocks * hop) + place) *
                                      BytesOf(index) +
                                  results_[index].lds_start);
  }

  void ClearRing() {
    const int index = Overlapper();
    for (const Port& port :
         Deal({(pass_.reach.value() + 1) *
               schedule_.graph[pass_.tasks[index].overlap].step}))
      StoreLds(index, RingAddress(port.line, port.indices.front(), 0),
               port.exists, Zero());
  }

  void OverlapAndAdd(int index) {
    const Task& task = pass_.tasks[index];
    const graph::Node& overlap = schedule_.graph[task.overlap];
    const int element_axis = overlap.axis + 1;
    const std::vector<Port> ports = PortsOf(task);
    std::vector<Point> points;
    points.reserve(ports.size());
    for (const Port& port : ports)
      points.push_back(
          PointOf(task, port, {&element_axis, 1}, lines_.Find(port.line).at));
    std::vector<Complex> sums(ports.size());
    const auto cell = [&](const Port& port) {
      return RingAddress(port.line, port.indices.front(), lines_.turn());
    };
    evaluator_.Evaluate(
        task.node, false, points, [&](size_t which, Complex value) {
          const Port& port = ports[which];
          sums[which] =
              Add(builder_, LoadLds(index, cell(port), port.exists), value);
        });
    for (size_t which = 0; which < ports.size(); ++which)
      StoreLds(index, cell(ports[which]),
               builder_.And(ports[which].exists,
                            lines_.Find(ports[which].line).has_term),
               sums[which]);
    builder_.Barrier();

    points.clear();
    results_[index].ports = Deal({overlap.step});
    for (Port& port : results_[index].ports) {
      port.value = LoadLds(index, cell(port), port.exists);
      StoreLds(index, cell(port), port.exists, Zero());
      const Lines::Line line = lines_.Find(port.line);
      const Index time = line.frame * overlap.step + port.indices.front() -
                         arrays_.Given({task.overlap, 0}, overlap.first);
      const int64_t extent = overlap.shape[overlap.axis];
      const Value wanted = builder_.And(
          lines_.HasTaken(pass_.reach.value()),
          indexer_.WithinGiven(time, arrays_.Given({task.overlap, 1}, extent)));
      port.indices = {indexer_.Unknown(indexer_.Compute(time), extent)};
      Point& point =
          points.emplace_back(PointOf(task, port, {&element_axis, 1}, line.at));
      point.at.erase(point.at.begin() + overlap.axis);
      point.at[overlap.axis].given = true;
      point.exists =
          builder_.And(builder_.And(port.exists, line.exists), wanted);
    }
    evaluator_.Hold(task.overlap, true);
    evaluator_.Evaluate(task.result, task.defines, points,
                        [&](size_t which, Complex value) {
                          arrays_.Store(task.place, points[which].at,
                                        points[which].exists, value);
                        });
    evaluator_.Hold(task.overlap, false);
  }

  // Adds `value` to the accumulators from `first` on, and returns their sum.
  Complex Accumulate(int first, bool complex, Complex value) {
    for (int part = 0;
         part < (complex ? 2 : 1) && first + part < assumed_.accumulators;
         ++part) {
      Value& sum = part == 0 ? value.real : value.imaginary;
      sum = builder_.Add(builder_.Read(accumulators_[first + part]), sum);
      builder_.Assign(accumulators_[first + part], sum);
    }
    return value;
  }

  int TakeAccumulators(bool complex) {
    return std::exchange(accumulators_taken_,
                         accumulators_taken_ + (complex ? 2 : 1));
  }

  // Generates a task that writes to memory.
  void Drain(int index) {
    const Task& task = pass_.tasks[index];
    const bool complex = NodeOf(index).complex;
    const std::vector<int> axes = graph::LocalAxes(schedule_.graph, task);
    const std::vector<Port> ports = PortsOf(task);
    std::vector<Lines::Line> lines;
    std::vector<Point> points;
    for (const Port& port : ports)
      points.push_back(PointOf(task, port, axes,
                               lines.emplace_back(lines_.Find(port.line)).at));
    const Complex zero = Zero();
    if (task.kind == Task::Kind::kTotal)
      results_[index].accumulator = TakeAccumulators(complex);
    const bool reloads =
        task.kind == Task::Kind::kAccumulate &&
        !graph::SumsInRegisters(schedule_, pass_, task, shaping_);
    const auto so_far = [&](size_t which) {
      return arrays_.Reload(
          task.place, PointOf(task, ports[which], axes, lines[which].chunk).at,
          builder_.And(builder_.And(ports[which].exists, lines[which].exists),
                       lines_.HasTaken(1)));
    };
    std::optional<Value> waiting;
    evaluator_.Evaluate(
        task.node, task.defines, points, [&](size_t which, Complex value) {
          const Port& port = ports[which];
          const Value exists = builder_.And(port.exists, lines[which].has_term);
          if (task.kind == Task::Kind::kTotal) {
            Accumulate(results_[index].accumulator, complex,
                       Select(builder_, exists, value, zero));
          } else if (reloads) {
            // The sums of a run of elements are loaded together.
            for (size_t next = which;
                 which % kReloaded == 0 &&
                 next < std::min(which + kReloaded, ports.size());
                 ++next)
              so_far(next);
            arrays_.Store(task.place,
                          PointOf(task, port, axes, lines[which].chunk).at,
                          builder_.And(port.exists, lines[which].exists),
                          Add(builder_, so_far(which),
                              Select(builder_, exists, value, zero)));
          } else if (task.kind == Task::Kind::kAccumulate) {
            arrays_.Store(
                task.place, PointOf(task, port, axes, lines[which].chunk).at,
                builder_.And(builder_.And(port.exists, lines[which].exists),
                             lines_.IsLastTurn()),
                Accumulate(TakeAccumulators(complex), complex,
                           Select(builder_, exists, value, zero)));
          } else if (waiting) {
            arrays_.StoreBoth(task.place, points[which - 1].at,
                              points[which].at, exists, {*waiting, value.real});
            waiting.reset();
          } else if (port.paired && !complex && which % 2 == 0 &&
                     port.exists == ports[which + 1].exists) {
            waiting = value.real;
          } else {
            arrays_.Store(task.place, points[which].at, exists, value);
          }
        });
  }

  // Adds the threads' totals in a fixed order.
  void StoreTotal(int index) {
    const Task& task = pass_.tasks[index];
    const Complex zero = Zero();
    const auto cell = [&](const Index& number) {
      return indexer_.AddressOf(kLds, number * BytesOf(index));
    };
    Complex sum =
        Accumulate(results_[index].accumulator, NodeOf(index).complex, zero);
    for (const auto& [terms, adders] :
         {std::pair(shaping_.threads, kAdders), {kAdders, 1}}) {
      builder_.Barrier();
      StoreLds(index, cell(Thread()), indexer_.Less(Thread(), terms), sum);
      builder_.Barrier();
      std::vector<Complex> parts;
      for (int first = 0; first < terms; first += adders)
        parts.push_back(LoadLds(index, cell(Thread() + first),
                                indexer_.Less(Thread(), adders)));
      sum = zero;
      for (const Complex& part : parts) sum = Add(builder_, sum, part);
    }
    // All threads but the first have zero, for the other lines.
    const int64_t count = pass_.transforms() ? shaping_.lines : 1;
    for (int64_t first = 0; first < count; first += shaping_.threads) {
      const Index line = Thread() + first;
      Coordinates at(task.place.layout.strides.size());
      at.back() = {lines_.group() * count + line};
      arrays_.Store(task.place, at,
                    builder_.And(indexer_.Less(line, count), lines_.Has(line)),
                    first == 0 ? sum : zero);
    }
  }

  const graph::Schedule& schedule_;
  const graph::Pass& pass_;
  const graph::Shaping& shaping_;
  const std::span<const plan::Kernel> kernels_;
  const Findings assumed_;
  Findings found_;
  Builder builder_;
  Indexer indexer_;
  Arrays arrays_;
  Lines lines_;
  Evaluator evaluator_;
  std::vector<Result> results_;
  std::vector<Value> accumulators_;
  int accumulators_taken_ = 0;
  int transforms_ = 0;
  int64_t lds_bytes_ = 0;
};

}  // namespace

GraphKernel Generate(const graph::Schedule& schedule, graph::Pass pass,
                     const graph::Shaping& shaping, const plan::Target& target,
                     bool aligned) {
  const std::vector<plan::Kernel> kernels = graph::KernelsOf(shaping, target);
  const auto occupancy = [&](int64_t lds_bytes) {
    return std::max(1, plan::Occupancy({.threads = shaping.threads,
                                        .registers = shaping.registers,
                                        .lds_bytes = lds_bytes},
                                       target));
  };
  // Runs of frames are as long as they can be while every unit has its fill.
  if (pass.reach)
    pass.chunks =
        std::clamp<int64_t>(target.units * occupancy(shaping.lds_bytes) *
                                shaping.lines / pass.Count(false),
                            1, pass.chunks);
  GraphKernel kernel;
  for (Findings assumed;;) {
    Generator generator(schedule, pass, shaping, kernels, aligned, assumed);
    kernel = generator.Run();
    if (std::exchange(assumed, generator.findings()) == generator.findings())
      break;
  }
  Program& program = kernel.program;
  if (plan::Packs(schedule.precision, target) && pass.transforms() &&
      std::ranges::count(program.instructions, Op::kLoop, &Instruction::op) ==
          0)
    program = Paired(std::move(program));
  program = Prefetched(std::move(program), kPrefetchedRegisters);
  program.occupancy = occupancy(program.lds_bytes);
  program.simd_waves =
      plan::SimdWaves(program.threads, program.occupancy, target);
  return kernel;
}

}  // namespace morpho::codegen
