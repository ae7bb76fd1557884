module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"

module morpho.codegen.graph.workgroup;

namespace morpho::codegen {

using graph::Task;

namespace {

// A turn of a loop along a line has many elements of a short expression, so
// that their loads overlap.
constexpr int kMostUnrolled = 8;
constexpr int kUnrolledInstructions = 256;

// The key of the numbers of those loops, of which each task has so many.
constexpr int64_t kLoopsKey = -8;
constexpr int kLoopNumbers = 3 * graph::kMaxRank + 2;

}  // namespace

Workgroup::Workgroup(const graph::Schedule& schedule, const graph::Pass& pass,
                     const graph::Shaping& shaping, int64_t exchange_bytes,
                     bool aligned, const Requirements& assumed)
    : schedule(schedule),
      pass(pass),
      shaping(shaping),
      builder(pass.precision),
      indexer(builder),
      arrays(schedule, pass, builder, indexer, aligned),
      lines(pass, shaping.lines, builder, indexer, arrays),
      evaluator(schedule, pass, builder, indexer, arrays,
                [this](int node, const Point& point) {
                  return ReadHeld(node, point);
                }),
      results(pass.tasks.size()),
      lds_bytes(exchange_bytes),
      assumed_(assumed),
      found_{assumed.in_lds} {
  LayOutLds();
  for (const Type type : assumed.accumulators)
    accumulators_.push_back(builder.Variable(builder.Integer(type, 0)));
}

// First comes what the exchanges share with results that are soon done with.
void Workgroup::LayOutLds() {
  const auto bytes = [&](int index) {
    return graph::HeldBytes(schedule, pass, pass.tasks[index], shaping.lines);
  };
  for (int index = 0; index < std::ssize(pass.tasks); ++index) {
    if (pass.tasks[index].kind == Task::Kind::kTotal)
      lds_bytes =
          std::max<int64_t>(lds_bytes, shaping.threads * BytesOf(index));
    if (assumed_.in_lds.contains(index) && pass.Overlays(index))
      lds_bytes = std::max(lds_bytes, bytes(index));
  }
  const auto reserve = [&](int index, int64_t count) {
    results[index].lds_start = plan::RoundUp(lds_bytes, BytesOf(index));
    lds_bytes = results[index].lds_start + count;
  };
  int widest = 0;
  for (int index = 0; index < std::ssize(pass.tasks); ++index) {
    const Task& task = pass.tasks[index];
    if (task.kind == Task::Kind::kOverlap)
      reserve(index, graph::RingBytes(schedule, pass, task, shaping.lines));
    if (task.kind == Task::Kind::kAccumulate
            ? shaping.sums == graph::SumStorage::kLds
            : assumed_.in_lds.contains(index) && !pass.Overlays(index))
      reserve(index, bytes(index));
    if (task.kind != Task::Kind::kAlongLine) continue;
    reserve(index, shaping.lines * BytesOf(index));
    widest = std::max(widest, BytesOf(index));
  }
  if (widest == 0) return;
  parts_start = plan::RoundUp(lds_bytes, widest);
  lds_bytes = parts_start + shaping.threads * widest;
}

Address Workgroup::HeldAddress(int index, const Index& line,
                               std::span<const Index> indices) {
  const Task& task = pass.tasks[index];
  if (task.kind == Task::Kind::kAlongLine)
    return indexer.AddressOf(kLds,
                             line * BytesOf(index) + results[index].lds_start);
  Index element;
  auto each = indices.begin();
  for (const int64_t extent : graph::LocalShape(schedule.graph, task))
    element = element * extent + *each++;
  const Index cell =
      pass.columns.output
          ? element * shaping.lines + line
          : line * graph::HeldPitch(schedule.graph, task, shaping.lines) +
                element;
  return indexer.AddressOf(kLds,
                           cell * BytesOf(index) + results[index].lds_start);
}

Complex Workgroup::LoadLds(int index, const Address& address, Value exists) {
  const bool complex = NodeOf(index).complex;
  const auto [real, imaginary] =
      builder.Load(TypeFor(NodeOf(index).type), NodeOf(index).type,
                   complex ? 2 : 1, address, exists);
  return {real, complex ? imaginary : Zero(index).imaginary};
}

void Workgroup::StoreLds(int index, const Address& address, Value exists,
                         Complex value) {
  builder.Store(NodeOf(index).type, address, exists, value.real,
                NodeOf(index).complex ? value.imaginary : kNoValue);
}

Complex Workgroup::ReadHeld(int node, const Point& point) {
  if (schedule.graph[node].op == graph::Op::kOverlapAdd)
    return absl::c_find_if(
               results[Overlapper()].ports,
               [&](const Port& port) {
                 return port.line == point.line &&
                        port.indices.front() ==
                            point.at[schedule.graph[node].axis].index;
               })
        ->value;
  const int index = static_cast<int>(
      absl::c_find_if(pass.tasks,
                      [&](const Task& task) {
                        return task.holds() && task.held() == node;
                      }) -
      pass.tasks.begin());
  if (!pass.tasks[index].produces())
    return LoadLds(index, HeldAddress(index, point.line, {}),
                   builder.Boolean(true));
  std::vector<Index> indices;
  for (const int axis : graph::LocalAxes(schedule.graph, pass.tasks[index]))
    indices.push_back(point.at[axis].index);
  const Value wanted = builder.And(point.exists, point.active);
  const auto equal = [&](const Index& a, const Index& b) {
    return indexer.AreEqual(a, b);
  };
  // What is in LDS for one reader need not also wait in registers for
  // another.
  const bool in_lds = assumed_.in_lds.contains(index);
  for (const Port& port : results[index].ports) {
    if (!in_lds && absl::c_equal(port.indices, indices, equal) &&
        equal(port.line, point.line) &&
        (builder.Implies(wanted, port.sound) ||
         builder.Implies(wanted, port.exists)))
      return port.value;
  }
  found_.in_lds.insert(index);
  return LoadLds(index, HeldAddress(index, point.line, indices), point.exists);
}

Point Workgroup::PointOf(const Task& task, const Port& port,
                         std::span<const int> axes,
                         const Coordinates& line) const {
  Point point = {port.line, Coordinates(schedule.graph[task.node].rank()),
                 port.exists, port.active, port.paired};
  for (size_t index = 0; index < axes.size(); ++index)
    point.at[axes[index]] = {port.indices[index], pass.loops_along_lines};
  for (size_t index = 0; index < line.size(); ++index)
    point.at[task.lines[index]] = line[index];
  return point;
}

std::vector<Port> Workgroup::Distribute(const graph::Shape& shape) {
  const int64_t line = plan::Product(shape);
  const int64_t count = line * shaping.lines;
  // With whole lines in each round, a thread has the same place in all of
  // them, and works out once what depends on that.
  const int64_t whole = shaping.threads / line * line;
  const int64_t each = !pass.columns.output && 3 * whole >= 2 * shaping.threads
                           ? whole
                           : shaping.threads;
  const Value busy = indexer.Less(Thread(), each);
  const Index thread = indexer.Unknown(
      indexer.Compute(indexer.Select(busy, Thread(), 0)), each - 1);
  std::vector<Port> ports;
  for (int64_t first = 0; first < count; first += each) {
    Port& port = ports.emplace_back();
    const Value inside = indexer.Less(thread + first, count);
    port.exists = port.active = builder.And(busy, inside);
    Index rest = indexer.Select(inside, thread + first, 0);
    if (!rest.is_constant() && builder.IntegerOf(inside) != 1)
      rest = indexer.Bounded(rest, count - 1);
    port.indices.resize(shape.size());
    if (pass.columns.output && !shape.empty())
      std::tie(rest, port.line) = indexer.Divide(rest, shaping.lines);
    for (int axis = std::ssize(shape) - 1; axis >= 0; --axis)
      std::tie(rest, port.indices[axis]) = indexer.Divide(rest, shape[axis]);
    if (!pass.columns.output || shape.empty()) port.line = rest;
  }
  return ports;
}

std::vector<Port> Workgroup::PortsOf(const Task& task) {
  return task.producer >= 0
             ? results[task.producer].ports
             : Distribute(graph::LocalShape(schedule.graph, task));
}

std::vector<Workgroup::Part> Workgroup::Parts() {
  const int64_t count = shaping.lines * parts();
  std::vector<Part> found;
  for (int64_t first = 0; first < count; first += shaping.threads) {
    Part& part = found.emplace_back();
    part.exists = indexer.Less(Thread() + first, count);
    const Index number = indexer.Unknown(
        indexer.Compute(indexer.Select(part.exists, Thread() + first, 0)),
        count - 1);
    if (pass.columns.input) {
      std::tie(part.number, part.line) = indexer.Divide(number, shaping.lines);
    } else {
      std::tie(part.line, part.number) = indexer.Divide(number, parts());
    }
  }
  return found;
}

void Workgroup::ForElementsOf(const Task& task, const Part& part,
                              absl::FunctionRef<void(std::vector<Port>)> take) {
  const graph::Shape shape = graph::LocalShape(schedule.graph, task);
  const int64_t count = plan::Product(shape);
  const bool loops = pass.loops_along_lines && count > 1;
  const int64_t key = (&task - pass.tasks.data()) * kLoopNumbers;
  const auto take_from = [&](const Index& first, int64_t rounds) {
    std::vector<Port> ports(rounds);
    for (Port& port : ports) {
      const Index element =
          (first + (&port - ports.data())) * parts() + part.number;
      const Value inside =
          loops ? indexer.WithinGiven(element,
                                      arrays.Given({kLoopsKey, key}, count))
                : indexer.Less(element, count);
      port.line = part.line;
      port.indices.resize(shape.size());
      port.exists = port.active = builder.And(part.exists, inside);
      Index rest = indexer.Select(inside, element, 0);
      if (builder.IntegerOf(inside) != 1)
        rest = indexer.Unknown(indexer.Compute(rest),
                               loops ? BoundOn(count) : count - 1);
      for (int axis = std::ssize(shape) - 1; axis >= 0; --axis) {
        if (loops) {
          port.indices[axis] = arrays.Take(
              rest, {kLoopsKey, key + 2 + 3 * axis}, shape[axis], axis == 0);
        } else {
          std::tie(rest, port.indices[axis]) =
              indexer.Divide(rest, shape[axis]);
        }
      }
    }
    take(std::move(ports));
  };
  if (!loops) return take_from(0, plan::DivideUp(count, parts()));
  const int64_t rounds = std::clamp(
      kUnrolledInstructions / (task.instructions + 1), 1, kMostUnrolled);
  const int64_t turns = plan::DivideUp(count, rounds * parts());
  builder.Loop(indexer.Compute(arrays.Given({kLoopsKey, key + 1}, turns)),
               [&](Value turn) {
                 take_from(
                     indexer.Unknown(turn, turns, /*uniform=*/true) * rounds,
                     rounds);
               });
}

int Workgroup::Overlapper() const {
  return static_cast<int>(
      std::ranges::find(pass.tasks, Task::Kind::kOverlap, &Task::kind) -
      pass.tasks.begin());
}

Complex Workgroup::Accumulate(int index, int first, Complex value) {
  const bool complex = NodeOf(index).complex;
  if (first + (complex ? 1 : 0) >= std::ssize(accumulators_)) return value;
  // Only sums are complex, so each part goes by itself.
  const auto accumulate = [&](int place, Value& part) {
    const Value zero = Zero(index).imaginary;
    part = Combined(index, {builder.Read(accumulators_[place]), zero},
                    {part, zero})
               .real;
    builder.Assign(accumulators_[place], part);
  };
  accumulate(first, value.real);
  if (complex) accumulate(first + 1, value.imaginary);
  return value;
}

int Workgroup::TakeAccumulators(int index) {
  const int first = std::ssize(found_.accumulators);
  found_.accumulators.resize(first + (NodeOf(index).complex ? 2 : 1),
                             TypeFor(NodeOf(index).type));
  return first;
}

void Workgroup::Share(int index, bool exchanged) {
  if (!assumed_.in_lds.contains(index)) return;
  if (exchanged && pass.Overlays(index)) builder.Barrier();
  for (const Port& port : results[index].ports)
    StoreLds(index, HeldAddress(index, port.line, port.indices), port.exists,
             port.value);
  builder.Barrier();
}

}  // namespace morpho::codegen
