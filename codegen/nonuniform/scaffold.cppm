// What each such kernel is built with: its operands, its result, and integers
// of 32 bits that are written as formulas.

module;

#include <cstdint>
#include <deque>
#include <vector>

export module morpho.codegen.nonuniform.scaffold;

export import morpho.codegen.generate.butterfly;
export import morpho.codegen.graph.expressions;
export import morpho.codegen.graph.pass;
export import morpho.codegen.ir;
export import morpho.codegen.ir.builder;
export import morpho.codegen.ir.index;
export import morpho.graph.planning.schedule;

export namespace morpho::codegen {

// An integer of a kernel. It wraps, and so what is negative is the greatest.
struct Word {
  Builder* builder = nullptr;
  Value value = kNoValue;

  Word Of(Word other) const { return other; }
  Word Of(int64_t number) const {
    return {builder, builder->Integer(builder->TypeOf(value), number)};
  }
  Word With(Value (Builder::*operation)(Value, Value), auto other) const {
    return {builder, (builder->*operation)(value, Of(other).value)};
  }
  Word operator+(auto other) const { return With(&Builder::Add, other); }
  Word operator-(auto other) const { return With(&Builder::Subtract, other); }
  Word operator*(auto other) const { return With(&Builder::Multiply, other); }
  Word operator/(auto other) const { return With(&Builder::Divide, other); }
  Word operator%(auto other) const { return With(&Builder::Remainder, other); }
  Word operator&(auto other) const { return With(&Builder::And, other); }
  Word operator>>(auto other) const { return With(&Builder::Shift, other); }
  Word operator<<(auto other) const { return With(&Builder::ShiftLeft, other); }
  Value operator<(auto other) const {
    return With(&Builder::Less, other).value;
  }
  Word As(Type type) const { return {builder, builder->Convert(type, value)}; }

  // Itself if `condition` holds, and otherwise `other`.
  Word If(Value condition, auto other) const {
    return {builder, builder->Select(condition, value, Of(other).value)};
  }
  Word AtMost(auto other) const { return If(*this < other, other); }
  // Its remainder, where it is under twice `period`.
  Word Wrapped(int64_t period) const { return AtMost(*this - period); }
};

class Scaffold {
 public:
  // `schedule` and `pass` must outlive it. `aligned` is as for Arrays.
  Scaffold(const graph::Schedule& schedule, const graph::Pass& pass,
           bool aligned);

  Word WordOf(Value value) { return {&builder, value}; }
  Word Thread() { return WordOf(builder.Thread()); }
  Word Constant(int64_t number) {
    return WordOf(builder.Integer(Type::kUint32, number));
  }
  // `number` as one that the kernel is given.
  Word Given(int64_t number);

  // `numbers`, which are loaded anew at each `turn` of a loop. A compiler would
  // keep constants in registers throughout.
  std::vector<Value> Reloaded(std::vector<double> numbers, Word turn);

  // `index`, which is below `extent` wherever it is used.
  Coordinate At(Word index, int64_t extent, bool uniform = false);

  const graph::Node& Operand(int which) const {
    return graph_[node.operands[which]];
  }
  // An element of that, or zero unless it `exists`.
  Complex Read(int which, const Coordinates& at, Value exists = kNoValue);
  // The same of a row of integers.
  Word ReadWord(int which, Word index, Value exists = kNoValue);
  void Write(const Coordinates& at, Value exists, Complex value);

  // Its workgroup's number, in a kernel of so many `groups`.
  Word Group(int64_t groups);

  // The elements of the node's batch, and the indices of one of them.
  int64_t BatchSize() const;
  Coordinates BatchAt(Word item, bool uniform = true);

  // Numbers in LDS, from byte `offset` + `constant` on.
  Complex LoadLds(Type type, int count, Word offset, int64_t constant);
  void StoreLds(Word offset, int64_t constant, Value exists, Value first,
                Value second = kNoValue);
  // Word `index` of those from byte `constant` on.
  Word LoadWord(Word index, int64_t constant) {
    return WordOf(LoadLds(Type::kUint32, 1, index * 4, constant).real);
  }
  // The same for one element of the node's type.
  Complex LoadElement(Word offset, int64_t constant) {
    return LoadLds(builder.real(), node.complex ? 2 : 1, offset, constant);
  }
  void StoreElement(Word offset, int64_t constant, Complex value) {
    StoreLds(offset, constant, always, value.real,
             node.complex ? value.imaginary : kNoValue);
  }

  GraphKernel Finish(int threads, int64_t lds_bytes,
                     const plan::Target& target) &&;

  const graph::Node& node;
  Builder builder;
  const Value always;

 private:
  const graph::Graph& graph_;
  const graph::Place& place_;
  Indexer indexer_;
  Arrays arrays_;
  Evaluator evaluator_;
  std::deque<std::vector<double>> tables_;
  int64_t numbers_ = 0;
  int64_t groups_ = 1;
};

}  // namespace morpho::codegen
