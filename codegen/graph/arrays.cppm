// What a graph's kernel is given: numbers, and arrays in memory.

module;

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

export module morpho.codegen.graph.arrays;

import morpho.codegen.generate.butterfly;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.graph.planning.schedule;

export namespace morpho::codegen {

// The index of an element along one axis.
struct Coordinate {
  Index index;
  // Whether it follows from the line, and so from extents that a kernel is
  // given.
  bool given = false;

  bool operator==(const Coordinate&) const = default;
};
using Coordinates = std::vector<Coordinate>;

// A bound on an index below `count` that does not show in the code.
constexpr int64_t BoundOn(int64_t count) {
  return count <= plan::kMaxNarrowLines / 2 ? plan::kMaxNarrowLines
                                            : int64_t{1} << 52;
}

class Arrays {
 public:
  // All must outlive it. If `aligned`, each pointer is aligned as two numbers
  // are. The kernel is given the numbers `first` already.
  Arrays(const graph::Schedule& schedule, const graph::Pass& pass,
         Builder& builder, Indexer& indexer, bool aligned,
         std::vector<int64_t> first = {})
      : schedule_(schedule),
        pass_(pass),
        builder_(builder),
        indexer_(indexer),
        aligned_(aligned),
        numbers_{std::move(first)} {}

  const Numbers& numbers() const { return numbers_; }

  // `value` as a number of 64 bits that the kernel is given, for as long as
  // there is room among its parameters. Equal keys share one.
  using Key = std::array<int64_t, 2>;
  Value Number(const Key& key, int64_t value);
  // The same as an index.
  Index Given(const Key& key, int64_t value);

  // Takes the index along an axis of `extent` off `number`, which ends with it
  // if it is the `last`. The division's numbers have the keys from `key` on.
  Index Take(Index& number, Key key, int64_t extent, bool last);

  Value Scalar(int number);

  // Says which slot of each ring the workgroup has.
  void UseSlot(const Index& slot) { slot_ = slot; }

  // Makes later loads independent of earlier ones, so that what was read need
  // not stay in registers. Returns their alias, unless it has run out of those.
  std::optional<int> Forget();

  // The element `at` of an array of `shape` in `place`, or zero unless it
  // `exists`. A real one is read with its neighbour if it is `paired`, and they
  // are aligned.
  Complex Load(const graph::Place& place, const graph::Shape& shape,
               const Coordinates& at, Value exists, bool paired);

  // Asks the last-level cache for that element.
  void Prefetch(const graph::Place& place, const Coordinates& at,
                Value exists) {
    builder_.Prefetch(AddressOf(place, at, false), exists);
  }

  void Store(const graph::Place& place, const Coordinates& at, Value exists,
             Complex value);
  // Brings the unsigned `term` to element `index` of the packed `place`, by an
  // atomic.
  void Update(graph::Place place, const Index& index,
              graph::Reduction reduction, Value exists, Value term);

  // What this thread has stored at `at`, or zero unless it `exists`.
  Complex Reload(const graph::Place& place, const Coordinates& at,
                 Value exists);
  // Stores the real `values` at `at` and `next`, in one access if it can.
  void StoreBoth(const graph::Place& place, const Coordinates& at,
                 const Coordinates& next, Value exists, Complex values);

  // Number `index` of the constant `numbers`, and if `complex` of their pairs.
  // `numbers` must outlive this object.
  Complex Constant(std::span<const double> numbers, graph::Type type,
                   bool complex, const Index& index, Value exists);

  // How many real numbers have been loaded, or asked for again.
  int64_t loaded() const { return loaded_; }

 private:
  Address AddressOf(const graph::Place& place, const Coordinates& at,
                    bool writes);
  Complex LoadAt(const graph::Place& place, Address address, Value exists);
  // The axis along which `place` has aligned pairs of neighbours; -1 if none.
  int PairedAxis(const graph::Place& place) const;

  const graph::Schedule& schedule_;
  const graph::Pass& pass_;
  Builder& builder_;
  Indexer& indexer_;
  const bool aligned_;
  Index slot_;
  Numbers numbers_;
  std::map<Key, int> keys_;
  std::map<const double*, int16_t> constants_;
  int alias_ = 0;
  std::set<int16_t> spaces_;
  int64_t loaded_ = 0;
};

}  // namespace morpho::codegen
