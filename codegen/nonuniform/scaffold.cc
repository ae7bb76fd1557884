module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

module morpho.codegen.nonuniform.scaffold;

import morpho.codegen.ir.widening;
import morpho.graph.rewriting.expressions;

namespace morpho::codegen {
namespace {

// No node has this number, and Arrays has no such key of its own.
constexpr int64_t kOwnKey = -3;
// A compiler may give each thread this many registers, if that costs waves.
constexpr int kThreadRegisters = 128;

plan::Scalar StorageOf(Type type) {
  return type == Type::kDouble ? plan::Scalar::kDouble : plan::Scalar::kSingle;
}

}  // namespace

Scaffold::Scaffold(const graph::Schedule& schedule, const graph::Pass& pass,
                   bool aligned)
    : node(schedule.graph[pass.tasks.front().node]),
      builder(StorageOf(TypeFor(node.type))),
      always(builder.Boolean(true)),
      graph_(schedule.graph),
      place_(pass.tasks.front().place),
      indexer_(builder),
      arrays_(schedule, pass, builder, indexer_, aligned),
      evaluator_(schedule, pass, builder, indexer_, arrays_, nullptr) {}

Word Scaffold::Given(int64_t number) {
  return WordOf(arrays_.Number({kOwnKey, numbers_++}, number))
      .As(Type::kUint32);
}

std::vector<Value> Scaffold::Reloaded(std::vector<double> numbers, Word turn) {
  const std::vector<double>& table = tables_.emplace_back(std::move(numbers));
  const Index zero = At(turn & Given(0), 2, /*uniform=*/true).index;
  std::vector<Value> values;
  values.reserve(table.size());
  for (int index = 0; index < std::ssize(table); ++index)
    values.push_back(
        arrays_.Constant(table, node.type, false, zero + index, always).real);
  return values;
}

Coordinate Scaffold::At(Word index, int64_t extent, bool uniform) {
  return {indexer_.Unknown(index.value, extent - 1, uniform), true};
}

Complex Scaffold::Read(int which, const Coordinates& at, Value exists) {
  const Point point = {0, at, exists == kNoValue ? always : exists, always};
  Complex element;
  evaluator_.Evaluate(
      {{node.operands[which], false, {&point, 1}, [&](size_t, Complex value) {
          element = value;
        }}});
  // An expression need not be zero where nothing is read.
  if (exists == kNoValue || graph::IsRead(Operand(which))) return element;
  const Value zero = builder.Integer(builder.TypeOf(element.real), 0);
  return {builder.Select(exists, element.real, zero),
          builder.Select(exists, element.imaginary, zero)};
}

Word Scaffold::ReadWord(int which, Word index, Value exists) {
  return WordOf(
      Read(which, {At(index, BoundOn(Operand(which).elements()))}, exists)
          .real);
}

void Scaffold::Write(const Coordinates& at, Value exists, Complex value) {
  arrays_.Store(place_, at, exists, value);
}

Word Scaffold::Group(int64_t groups) {
  groups_ = groups;
  const Word number = WordOf(builder.Group()).As(Type::kUint64) +
                      WordOf(builder.ArgumentValue(kFirstGroup));
  return number.As(Type::kUint32);
}

int64_t Scaffold::BatchSize() const {
  return plan::Product(std::span(node.shape).first(graph::BatchRankOf(node)));
}

Coordinates Scaffold::BatchAt(Word item, bool uniform) {
  Coordinates at(graph::BatchRankOf(node));
  Index rest = At(item, BoundOn(BatchSize()), uniform).index;
  for (int axis = std::ssize(at) - 1; axis >= 0; --axis)
    at[axis] = {arrays_.Take(rest, {kOwnKey - 1, 3 * axis}, node.shape[axis],
                             axis == 0),
                true};
  return at;
}

Complex Scaffold::LoadLds(Type type, int count, Word offset, int64_t constant) {
  const auto [first, second] =
      builder.Load(type, StorageOf(type), count,
                   {.narrow = offset.value, .constant = constant}, always);
  return {first, count == 2 ? second : builder.Integer(type, 0)};
}

void Scaffold::StoreLds(Word offset, int64_t constant, Value exists,
                        Value first, Value second) {
  builder.Store(StorageOf(builder.TypeOf(first)),
                {.narrow = offset.value, .constant = constant}, exists, first,
                second);
}

GraphKernel Scaffold::Finish(int threads, int64_t lds_bytes,
                             const plan::Target& target) && {
  Program program = Widened(std::move(builder).Finish());
  program.threads = threads;
  program.lds_bytes = static_cast<int>(lds_bytes);
  program.occupancy =
      std::max(1, target.unit_registers / kThreadRegisters / threads);
  program.simd_waves = plan::SimdWaves(threads, program.occupancy, target);
  return {std::move(program), arrays_.numbers(), groups_};
}

}  // namespace morpho::codegen
