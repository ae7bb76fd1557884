// What the parts of the generator share: the elements that a thread holds, and
// their places in the tile and among the lines.

module;

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"

export module morpho.codegen.generate.tile;

import morpho.codegen.generate.butterfly;
import morpho.codegen.ir.record;
import morpho.codegen.generate.tables;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.plan.kernel;

export namespace morpho::codegen {

// Where an element belongs.
struct Position {
  // The value of each of the kernel's digits.
  std::vector<Index> digits;
  // The number of its batch item within the launch.
  Index item;
  // False in the lines of a last tile that lie past the batch.
  Value line_exists = kNoValue;

  // The value of `form` here.
  Index operator[](const plan::Form& form) const;
};

struct Element {
  Position at;
  // Whether it is read or written at all, if its thread is active.
  Value exists = kNoValue;
  Complex value;
  // A factor of its whole round, which is left for the step's twiddle to apply.
  std::optional<Complex> deferred = {};
};

// One thread's share of a step. Elements count the held digits, the first
// fastest.
struct Round {
  // False in the threads that a ragged last round leaves idle. They load and
  // compute what the last active one does, but store nothing.
  Value active = kNoValue;
  std::vector<Element> elements;
};

// An element that a kernel takes from an expression, or hands to one.
struct Port {
  // Within the tile, and along each dimension: of an embedded kernel only the
  // transformed ones.
  Index line;
  std::vector<Index> indices;
  // As in a Round.
  Value active = kNoValue;
  // Whether it is read, or is to be stored.
  Value exists = kNoValue;
  // On the way out, whether `value` is right. It may be where another port is
  // the one that is stored.
  Value sound = kNoValue;
  // Whether it is one of two real numbers that make an element of the tile.
  bool paired = false;
  Complex value;
  // As in a Position.
  Index item = {};
};

// What has the place of a kernel's load, of its product with a spectrum and of
// its store, unless it is null. The first two give the ports their values.
struct Ports {
  using Handler = std::function<void(std::span<Port>)>;

  Handler load = nullptr;
  Handler product = nullptr;
  Handler store = nullptr;
};

// Which of the kernels within another one is.
struct Embedding {
  int part = 0;
  // Parts that hand on elements in registers have one component. It keeps them
  // from holding addresses for the others.
  int component = 0;
};

// Gives the ports that enter a kernel their values.
using Supplier = absl::FunctionRef<void(std::span<Port>)>;

// One kernel while it is being generated.
class Tile {
 public:
  // All must outlive the tile. A kernel with an `embedding` is given no
  // numbers, and knows only the lines of its tile.
  Tile(const plan::Kernel& kernel, Builder& builder, Indexer& indexer,
       std::span<const double> window,
       std::optional<Embedding> embedding = std::nullopt,
       Ports::Handler product = nullptr);

  const plan::Kernel& kernel() const { return kernel_; }
  bool embedded() const { return embedded_; }
  int64_t SizeOf(int digit) const { return kernel_.digits[digit].size; }
  Builder& builder() { return builder_; }
  Indexer& indexer() { return indexer_; }
  TableReader& tables() { return tables_; }
  const Ports::Handler& product() const { return product_; }

  // Number `index` of those that the kernel is given.
  Index Given(int index);

  // `size` for the workgroup's member of a group.
  Index OwnSize(const plan::OfLength& size);

  // The byte of the array on `side` at which that member begins; 0 if there is
  // no group.
  Index Origin(plan::Side side);

  // The argument kRealScale or kImaginaryScale, times that member's scale.
  Value Scale(Argument argument);

  // The bytes from one batch item to the next on `side`.
  Index Distance(plan::Side side);

  // Begins `step`, and divides it among the threads. No element has a value
  // yet.
  std::vector<Round> Begin(const plan::Step& step);
  const plan::Step& step() const { return *step_; }

  // Sets the loop digits and the item of `at` from its tile digits, in the
  // workgroup that comes `ahead` after this one.
  void FindLine(Position& at, int64_t ahead = 0);

  // Whether the launch has all lines of that workgroup.
  Value IsWhole(int64_t ahead);

  // In a paired kernel, whether the two lines of a pair differ.
  Value HasTwoLines(const Position& at);

 private:
  // Takes `number` apart into `digits`, fastest first, and returns the rest.
  Index Distribute(Index number, const plan::Digits& digits, Position& at);
  // The same for the threaded digits of `step`, in the round that has the
  // numbers from `first` on.
  void DistributeRound(const plan::Step& step, int64_t first, Index number,
                       Position& at);
  // The same for a line's number and the loops, which leaves its batch item.
  Index DistributeLine(Index line, Position& at);
  // Makes the threads that are past the size of a digit idle.
  void Confine(const plan::Step& step, Position& at, Value& active);
  // Finds the workgroup's member, and returns its number within that.
  Value FindMember(Value group);
  Address SlotAddress(int slot);
  Value Slot(int slot);
  Value Number(int index);
  Index AllLines();
  Index MirrorImage(const Position& at);

  const plan::Kernel& kernel_;
  Builder& builder_;
  Indexer& indexer_;
  const bool embedded_;
  const Ports::Handler product_;
  // The reading of the thread's number that several steps share.
  const int shared_reading_;
  TableReader tables_;
  const plan::Step* step_ = nullptr;
  int steps_begun_ = 0;
  Index group_;
  // The byte at which its member's record begins.
  Index record_;
  // The lines of this tile that are in the batch.
  Index line_count_;
};

}  // namespace morpho::codegen
