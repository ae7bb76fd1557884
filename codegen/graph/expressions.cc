module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <ranges>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"

module morpho.codegen.graph.expressions;

import morpho.codegen.graph.arithmetic;
import morpho.codegen.graph.integers;

namespace morpho::codegen {
namespace {

using graph::Boundary;
using graph::Node;

// Points are taken in runs that load about this many bytes before any is used,
// so that their latencies overlap.
constexpr int kLoadedBytes = 160;
// Longer sums are loops.
constexpr int64_t kMostUnrolled = 16;
// The elements of a run share their loads only if these shifts are built in.
constexpr int64_t kMostShift = 64;
// The roles of a node's numbers, after those of the parts of a concatenation.
constexpr int kFirstRole = -1;
constexpr int kExtentRole = -2;

}  // namespace

Evaluator::Evaluator(const graph::Schedule& schedule, const graph::Pass& pass,
                     Builder& builder, Indexer& indexer, Arrays& arrays,
                     HeldReader read_held)
    : schedule_(schedule),
      precision_(pass.precision),
      has_runs_(pass.run() > 1),
      builder_(builder),
      indexer_(indexer),
      arrays_(arrays),
      read_held_(std::move(read_held)) {
  for (const graph::Task& task : pass.tasks) {
    if (task.holds()) held_.insert(task.held());
  }
}

void Evaluator::Evaluate(const std::vector<Request>& requests) {
  const auto serve = [&](size_t index, bool loading) {
    for (const auto& [node, defines, points, take] : requests) {
      known_.clear();
      loading_ = loading;
      const Complex value = defines && !held_.contains(node)
                                ? Compute(node, points[index])
                                : ValueOf(node, points[index]);
      if (!loading) take(index, value);
    }
  };
  const size_t count = requests.front().points.size();
  for (size_t loaded = 0, taken = 0; taken < count;) {
    const int64_t most =
        arrays_.loaded() + kLoadedBytes / plan::Bytes(precision_);
    while (loaded < count && arrays_.loaded() < most) serve(loaded++, true);
    while (taken < loaded) serve(taken++, false);
  }
  Report();
}

void Evaluator::Report() {
  for (const auto& [node, fault] : std::exchange(faults_, {})) {
    const Node& within = schedule_.graph[node];
    const Value extent =
        within.number != 0 ? builder_.Integer(Type::kUint64, -within.number)
                           : arrays_.Number({node, kExtentRole}, within.first);
    arrays_.Store(schedule_.report.value(), {}, fault, {extent, kNoValue});
  }
}

void Evaluator::Hold(int node, bool holds) {
  if (holds) {
    held_.insert(node);
  } else {
    held_.erase(node);
  }
}

Complex Evaluator::Zero(int node) {
  return ZeroOf(builder_, schedule_.graph[node].type);
}

Complex Evaluator::ValueOf(int node, const Point& point) {
  if (builder_.IntegerOf(point.exists) == 0) return Zero(node);
  for (auto [known, end] = known_.equal_range(node); known != end; ++known) {
    if (known->second.exists == point.exists && known->second.at == point.at)
      return known->second.value;
  }
  const std::optional<graph::Place>& place = schedule_.places[node];
  const Complex value =
      held_.contains(node) ? (loading_ ? Zero(node) : read_held_(node, point))
      : place ? arrays_.Load(*place, schedule_.graph[node].shape, point.at,
                             point.exists, point.paired)
              : Compute(node, point);
  known_.insert({node, {point.at, point.exists, value}});
  return value;
}

Point Evaluator::Broadcast(Point point, int operand) const {
  const Node& node = schedule_.graph[operand];
  point.at.erase(point.at.begin(), point.at.end() - node.rank());
  for (int axis = 0; axis < node.rank(); ++axis) {
    if (node.shape[axis] == 1) point.at[axis] = {};
  }
  return point;
}

Complex Evaluator::OfElementwise(int number, const Point& point) {
  const Node& node = schedule_.graph[number];
  std::vector<Complex> operands;
  bool complex = false;
  for (const int operand : node.operands) {
    operands.push_back(ValueOf(operand, Broadcast(point, operand)));
    complex |= schedule_.graph[operand].complex;
  }
  if (loading_) return Zero(number);
  if (node.op == graph::Op::kWithin)
    return OfWithin(number, point, operands.front().real);
  const Node& last = schedule_.graph[node.operands.back()];
  return node.op == graph::Op::kCast
             ? Cast(builder_, node, last, operands.front())
             : codegen::Compute(builder_, node.op, last.type, complex,
                                schedule_.exact[number], operands);
}

Complex Evaluator::OfWithin(int number, const Point& point, Value index) {
  const Node& node = schedule_.graph[number];
  index = IndexWithin(builder_, node, schedule_.graph.OperandOf(node).type,
                      index, arrays_.Number({number, kExtentRole}, node.first));
  if (node.reports) {
    Value& fault =
        faults_.try_emplace(number, builder_.Boolean(false)).first->second;
    fault = builder_.Or(fault,
                        builder_.And(builder_.And(point.exists, point.active),
                                     IsNegative(builder_, index)));
  }
  return {index, Zero(number).imaginary};
}

Complex Evaluator::OfGather(int number, const Point& point) {
  const Node& node = schedule_.graph[number];
  const int source = node.operands.front();
  Point own = Broadcast(point, source);
  own.paired = false;
  // Even a load needs the values of its indices.
  const bool loading = std::exchange(loading_, false);
  std::multimap<int, Known> outside;
  if (loading) std::swap(outside, known_);
  Value misses = builder_.Boolean(false);
  for (size_t which = 0; which < node.axes.size(); ++which) {
    const int indices = node.operands[which + 1];
    const Value index = ValueOf(indices, Broadcast(point, indices)).real;
    const Value miss = IsNegative(builder_, index);
    misses = builder_.Or(misses, miss);
    own.at[node.axes[which]] = {
        indexer_.Unknown(builder_.Select(miss, Zero(indices).real, index),
                         schedule_.graph[source].shape[node.axes[which]] - 1),
        true};
  }
  if (loading) std::swap(outside, known_);
  loading_ = loading;
  const Complex value = ValueOf(source, own);
  if (loading_) return value;
  Complex missing = Zero(number);
  if (!plan::IsIntegral(node.type)) {
    const Builder::Scope scope(builder_, node.type, /*exact=*/true);
    missing.real = builder_.Real(NAN);
  }
  return Select(builder_, misses, missing, value);
}

Complex Evaluator::OfReduction(int number, const Point& point) {
  const Node& node = schedule_.graph[number];
  const Node& operand = schedule_.graph.OperandOf(node);
  return SumOf(operand.elements() / node.elements(), number, [&](Index term) {
    Point own = point;
    for (const int axis : std::views::reverse(node.axes)) {
      own.at[axis] = {};
      std::tie(term, own.at[axis].index) =
          indexer_.Divide(term, operand.shape[axis]);
    }
    return ValueOf(node.operands.front(), own);
  });
}

Complex Evaluator::Compute(int number, Point point) {
  using graph::Op;
  const Node& node = schedule_.graph[number];
  if (graph::IsElementwise(node.op)) return OfElementwise(number, point);
  const Coordinates at = point.at;
  switch (node.op) {
    case Op::kScalar:
      return {arrays_.Scalar(node.number), Zero(number).imaginary};
    case Op::kTable: {
      Index index;
      for (int axis = 0; axis < node.rank(); ++axis)
        index = index * node.shape[axis] + at[axis].index;
      return arrays_.Constant(node.table, node.type, node.complex, index,
                              point.exists);
    }
    case Op::kIndex: {
      const Value index = indexer_.Compute(at.front().index);
      const bool wide = builder_.TypeOf(index) == Type::kUint64;
      return {Converted(builder_, index,
                        wide ? graph::Type::kUint64 : graph::Type::kUint32,
                        node.type),
              Zero(number).imaginary};
    }
    case Op::kSlice:
      return OfSlice(number, std::move(point));
    case Op::kArrange:
      point.at.assign(schedule_.graph.OperandOf(node).rank(), {});
      for (int axis = 0; axis < node.rank(); ++axis) {
        if (node.axes[axis] >= 0) point.at[node.axes[axis]] = at[axis];
      }
      return ValueOf(node.operands.front(), point);
    case Op::kReshape:
      return OfReshape(number, std::move(point));
    case Op::kFrames:
      point.at.erase(point.at.begin() + node.axis);
      point.at[node.axis] = {
          at[node.axis].index * node.step + at[node.axis + 1].index,
          at[node.axis].given || at[node.axis + 1].given};
      return ValueOf(node.operands.front(), point);
    case Op::kOverlapAdd:
      return OfOverlapAdd(number, point);
    case Op::kBanded:
      return OfBanded(number, point);
    case Op::kGather:
      return OfGather(number, point);
    case Op::kReduce:
      return OfReduction(number, point);
    case Op::kConcatenate: {
      Complex value = Zero(number);
      Index& index = point.at[node.axis].index;
      const Value exists = point.exists;
      for (int part = 0; part < std::ssize(node.operands); ++part) {
        const int64_t extent =
            schedule_.graph[node.operands[part]].shape[node.axis];
        const Index count =
            NumberOf(number, part, extent, at[node.axis].given && extent > 1);
        const Value inside = Within(index, count);
        Point own = point;
        own.exists = builder_.And(exists, inside);
        if (extent == 1) own.at[node.axis] = {};
        const Complex each = ValueOf(node.operands[part], own);
        if (!loading_) value = Select(builder_, inside, each, value);
        index = index - count;
      }
      return value;
    }
    default:
      if (plan::IsIntegral(node.type))
        return {builder_.Integer(TypeFor(node.type), node.constant.integer),
                Zero(number).imaginary};
      const Builder::Scope scope(builder_, node.type, /*exact=*/true);
      return {builder_.Real(node.constant.value.real()),
              builder_.Real(node.constant.value.imag())};
  }
}

Index Evaluator::NumberOf(int node, int role, int64_t value, bool given) {
  return given ? arrays_.Given({node, role}, value) : value;
}

Value Evaluator::Within(const Index& index, const Index& count) {
  const auto [least, most] = indexer_.RangeOf(index);
  const bool known =
      count.is_constant() && (most < 0 || least >= count.constant() ||
                              (least >= 0 && most < count.constant()));
  return known ? builder_.Boolean(least >= 0 && most < count.constant())
               : indexer_.WithinGiven(index, count);
}

Complex Evaluator::Masked(int operand, Point point, Value inside) {
  point.exists = builder_.And(point.exists, inside);
  const Complex value = ValueOf(operand, point);
  return loading_ ? value : Select(builder_, inside, value, Zero(operand));
}

Complex Evaluator::OfSlice(int number, Point point) {
  const Node& node = schedule_.graph[number];
  auto& [index, given] = point.at[node.axis];
  // One element of an array in memory may be its last, which a new extent
  // moves.
  const int operand = node.operands.front();
  given |= node.shape[node.axis] == 1 && node.first > kMostShift &&
           schedule_.places[operand] && !held_.contains(operand);
  const bool is_shift = has_runs_ && std::abs(node.first) <= kMostShift;
  index = index * node.step +
          NumberOf(number, kFirstRole, node.first, given && !is_shift);
  if (node.boundary == Boundary::kNone)
    return ValueOf(node.operands.front(), point);
  const Index count =
      NumberOf(number, kExtentRole,
               schedule_.graph.OperandOf(node).shape[node.axis], given);
  const Value inside = Within(index, count);
  if (node.boundary == Boundary::kZero)
    return Masked(node.operands.front(), point, inside);
  const bool wraps = node.boundary == Boundary::kWrap;
  if (const int64_t extent = schedule_.graph.OperandOf(node).shape[node.axis];
      given && extent < plan::kMaxNarrowLines) {
    // Without a sign, what is negative is the greatest.
    const auto narrow = [&](const Index& each) {
      return builder_.Convert(Type::kUint32, indexer_.Compute(each));
    };
    const auto least = [&](Value a, Value b) {
      return builder_.Select(builder_.Less(a, b), a, b);
    };
    const Value own = narrow(index);
    const Value first = least(own, wraps ? builder_.Add(own, narrow(count))
                                         : builder_.Subtract(narrow(0), own));
    index = indexer_.Unknown(
        least(first, wraps ? builder_.Subtract(first, narrow(count))
                           : builder_.Subtract(narrow(count * 2 - 2), first)),
        extent - 1);
    return ValueOf(node.operands.front(), point);
  }
  index = indexer_.Select(
      inside, index,
      indexer_.Select(Within(index + count, count),
                      wraps ? index + count : index * -1,
                      wraps ? index - count : count * 2 - 2 - index));
  return ValueOf(node.operands.front(), point);
}

Complex Evaluator::OfReshape(int number, Point point) {
  const Node& node = schedule_.graph[number];
  const graph::Shape& shape = schedule_.graph.OperandOf(node).shape;
  const Coordinates at = std::exchange(point.at, Coordinates(shape.size()));
  for (const auto& [from, to] : graph::RegroupingsOf(shape, node.shape)) {
    Coordinate whole;
    for (const int axis : std::views::reverse(to))
      whole = {whole.index * node.shape[axis] + at[axis].index,
               whole.given || at[axis].given};
    for (const int axis : std::span(from).first(from.size() - 1)) {
      point.at[axis].given = whole.given;
      // A point that does not exist may have any index.
      if (indexer_.RangeOf(whole.index).least < 0)
        whole.index = indexer_.Unknown(
            indexer_.Compute(indexer_.Select(point.exists, whole.index, 0)),
            BoundOn(node.elements()));
      std::tie(whole.index, point.at[axis].index) =
          indexer_.Divide(whole.index, shape[axis]);
    }
    point.at[from.back()] = whole;
  }
  return ValueOf(node.operands.front(), point);
}

Complex Evaluator::SumOf(int64_t count, int node,
                         absl::FunctionRef<Complex(const Index&)> term) {
  const Node& own = schedule_.graph[node];
  const bool complex = own.complex;
  Complex sum = Zero(node);
  if (count <= kMostUnrolled) {
    for (int64_t index = 0; index < count; ++index) {
      const Complex each = term(index);
      if (loading_) continue;
      // A sum of negative zeros is positive.
      const Builder::Scope scope(
          builder_, builder_.precision(),
          own.op == graph::Op::kReduce && schedule_.exact[node]);
      sum = Combine(builder_, own.reduction, sum, each);
    }
    return sum;
  }
  if (loading_) return sum;
  const Complex variables = {builder_.Variable(sum.real),
                             complex ? builder_.Variable(sum.real) : kNoValue};
  const auto read = [&] {
    return Complex{
        builder_.Read(variables.real),
        complex ? builder_.Read(variables.imaginary) : Zero(node).imaginary};
  };
  const std::multimap<int, Known> outside = known_;
  Report();
  builder_.Loop(indexer_.Compute(count), [&](Value turn) {
    sum =
        Add(builder_, term(indexer_.Unknown(turn, count - 1, /*uniform=*/true)),
            read());
    builder_.Assign(variables.real, sum.real);
    if (complex) builder_.Assign(variables.imaginary, sum.imaginary);
    Report();
  });
  known_ = outside;
  return read();
}

Complex Evaluator::OfOverlapAdd(int number, const Point& point) {
  const Node& node = schedule_.graph[number];
  const graph::Shape& shape = schedule_.graph.OperandOf(node).shape;
  const bool given = point.at[node.axis].given;
  const Index index = point.at[node.axis].index +
                      NumberOf(number, kFirstRole, node.first, given);
  const int64_t overlapping = plan::DivideUp(shape[node.axis + 1], node.step);
  const bool all_frames = shape[node.axis] < overlapping;
  const Index frames = NumberOf(number, kExtentRole, shape[node.axis], given);
  const auto [last, within] = indexer_.Divide(index, node.step);
  return SumOf(
      std::min(overlapping, shape[node.axis]), number, [&](const Index& term) {
        Point own = point;
        own.at[node.axis] = {all_frames ? index - term * node.step
                                        : within + term * node.step};
        own.at.insert(own.at.begin() + node.axis,
                      {all_frames ? term : last - term, given});
        return Masked(node.operands.front(), own,
                      builder_.And(Within(own.at[node.axis].index, frames),
                                   Within(own.at[node.axis + 1].index,
                                          shape[node.axis + 1])));
      });
}

Complex Evaluator::OfBanded(int number, const Point& point) {
  const Node& node = schedule_.graph[number];
  if (loading_) return Zero(number);
  const int64_t rows = std::ssize(node.starts);
  const Index& row = point.at[node.axis].index;
  const std::vector<double>& starts =
      starts_.try_emplace(number, node.starts.begin(), node.starts.end())
          .first->second;
  const Index start = indexer_.Unknown(
      builder_.Convert(
          Type::kUint32,
          arrays_.Constant(starts, node.type, false, row, point.exists).real),
      *absl::c_max_element(node.starts));
  return SumOf(std::ssize(node.table) / rows, number, [&](const Index& term) {
    Point own = point;
    own.at[node.axis] = {start + term};
    return Scale(builder_, ValueOf(node.operands.front(), own),
                 arrays_
                     .Constant(node.table, node.type, false, term * rows + row,
                               point.exists)
                     .real);
  });
}

}  // namespace morpho::codegen
