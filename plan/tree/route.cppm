// Where the elements lie between two passes.

module;

#include <cstdint>
#include <vector>

export module morpho.plan.tree.route;

import morpho.plan.tree;

export namespace morpho::plan {

// Where an element's imaginary part is.
enum class Format {
  // In the same array, at a fixed offset from the real part.
  kInterleaved,
  // At the same offset in a second array.
  kPlanar,
  // Nowhere: it is read as zero and dropped on writing.
  kReal,
};

// How one element is stored.
struct Encoding {
  Format format = Format::kInterleaved;
  Scalar scalar = Scalar::kSingle;
  // For kInterleaved, in real numbers.
  int64_t imaginary_offset = 1;
  // Whether the two parts are really successive elements of a real array.
  bool real_pair = false;

  bool operator==(const Encoding&) const = default;
};

// Which of a part's two weights gives its place in memory.
enum class Order { kTime, kFrequency };

// An array with one stride, in real numbers, for each dimension of a problem.
struct Layout {
  Encoding encoding;
  Order order = Order::kTime;
  std::vector<int64_t> strides;
  // The stride of the batch.
  int64_t distance = 0;
  // Those that kernels are given.
  DimensionSet given_strides = {};
  bool given_distance = false;

  int64_t distance_bytes() const { return distance * Bytes(encoding.scalar); }
  bool operator==(const Layout&) const = default;
};

// How the passes of a sweep are launched.
enum class Launching {
  // Each as a kernel of its own.
  kSeparate,
  // As one kernel, each launch of which takes every pass one slab further.
  kPipeline,
  // As one launch, whose workgroups wait for each other.
  kRelay,
};

// How a pass is launched, and what of its data is in the last-level cache.
struct Caching {
  Launching launching = Launching::kSeparate;
  // Those that it is charged with.
  double launches = 1;
  PerSide<bool> cached = {};
  // The share of that cache which the data between passes then takes.
  double share = 0;

  bool operator==(const Caching&) const = default;
};

// A pass between two layouts: all that a kernel is made from.
struct Route {
  Pass pass;
  PerSide<Layout> layouts;
  // Whether each side begins or ends the whole transform, and so applies its
  // direction, and on the way out its scale. An input of reals has none.
  PerSide<bool> scaled;
  // Whether it writes where it read.
  bool overwrites = false;
  // The batch items of one launch.
  int64_t batch = 1;
  // Unless it is separate, the pass takes so many such batches.
  int64_t batches = 1;
  Caching caching = {};
  PerSide<Callback> callbacks = {};
  Measure measure = Measure::kNone;
  // The dimension that counts blocks, if an edge has a hop.
  int block_dimension = 0;
  // Whether it decimates in time where it can. Twiddles then come before their
  // butterflies and fuse into them, which the cost model does not count.
  bool twiddles_first = false;

  bool operator==(const Route&) const = default;
};

// The stride of `part`, one of the pass's pieces or loops, on `side`.
constexpr int64_t StrideOf(const Pass& pass, const Layout& layout, Side side,
                           const IndexDigit& part) {
  Order order = layout.order;
  for (const Piece& piece : pass.pieces) {
    if (piece.axis != part.dimension) continue;
    if (side == Side::kInput && piece.ends.input.extent != 0) {
      order =
          piece.action == Action::kReturn ? Order::kFrequency : Order::kTime;
    } else if (side == Side::kOutput && piece.ends.output.extent != 0) {
      order = piece.returns() ? Order::kTime : Order::kFrequency;
    }
  }
  return layout.strides[part.dimension] *
         (order == Order::kTime ? part.time_weight : part.frequency_weight);
}

// Its stride in the spectrum that `pass` multiplies by; 0 if there is none.
constexpr int64_t SpectrumStrideOf(const Pass& pass, const IndexDigit& part) {
  return pass.spectrum_strides
             ? (*pass.spectrum_strides)[part.dimension] * part.frequency_weight
             : 0;
}

}  // namespace morpho::plan
