// The recipe of one kernel. Every index is written in mixed-radix digits. A
// workgroup holds a tile of them and works on it in steps; in a step a thread
// holds all values of a few digits in registers, and between steps the tile is
// exchanged through LDS. The first step loads and the last one stores.

module;

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"

export module morpho.plan.kernel;

export import morpho.plan.integers;
export import morpho.plan.problem;
export import morpho.plan.target;
export import morpho.plan.tree.edge;
export import morpho.plan.tree.route;

export namespace morpho::plan {

// An index with `size` values. Its strides, in real numbers, address memory if
// the digit is there at the load or the store; otherwise they only rank it.
struct Digit {
  int64_t size = 1;
  PerSide<int64_t> strides;
  // In a convolution's spectrum, if the digit is there at the product.
  int64_t spectrum_stride = 0;
};

// Indices into Kernel::digits.
using Digits = absl::InlinedVector<int, 8>;

// A linear form: the sum of each digit's value times its weight.
struct Term {
  int digit = 0;
  int64_t weight = 1;
};
using Form = absl::InlinedVector<Term, 4>;

// A discrete Fourier transform along a held digit.
struct Butterfly {
  int digit = 0;
  bool backward = false;
};

// A product with the `modulus`-th root of unity to the power `digit` * `rest`.
struct Twiddle {
  int digit = 0;
  Form rest;
  int64_t modulus = 1;
  bool backward = false;
};

// A product with element `index` of Bluestein's chirp for `length`.
struct Chirp {
  Form index;
  int64_t length = 1;
};

// A product with the spectrum of the sequence that Rader's or Bluestein's
// algorithm for `length` convolves with. The spectrum is stored with the terms
// of `frequency` fastest first, which is the order in which threads read it.
struct Filter {
  Form frequency;
  int64_t length = 1;
  bool rader = false;
};

// Opens a step by replacing `digit` with the digits of `parts`, whose value is
// `first` more, modulo `period` unless that is 0. Other values are zero. For
// Rader, `parts` is the logarithm of the digit's value, and element zero waits
// in LDS beside the tile.
struct Expand {
  int digit = 0;
  Form parts;
  bool rader = false;
  int64_t first = 0;
  int64_t period = 0;
};

// Closes a step by undoing an Expand.
struct Collapse {
  int digit = 0;
  Form parts;
  bool rader = false;
  int64_t first = 0;
  int64_t period = 0;
};

// A step of its own that turns `half`, a digit of the transform of `length`
// reals taken in pairs, into `spectrum`, their Hermitian half spectrum; or
// back. Each value of `pair` stands for an element and its mirror image.
struct Untangle {
  int half = 0;
  int spectrum = 0;
  int pair = 0;
  int64_t length = 2;
  bool backward = false;
  // Whether the step goes there and back, around a FilterProduct.
  bool joined = false;
};

// RealStep::kWeigh, on element `index` of the half spectrum of `length` reals.
struct HermitianWeight {
  Form index;
  int64_t length = 1;
  // Whether the elements that must be real are made so.
  bool clears_imaginary = false;
};

// Only elements with `index` below `extent` exist in memory.
struct Guard {
  Form index;
  int64_t extent = 1;
};

// The conjugate of the product with the caller's spectrum, at the offset that
// the spectrum strides of `digits` give.
struct FilterProduct {
  Digits digits;
  std::optional<Guard> guard = {};
};

using Stage = std::variant<Butterfly, Twiddle, Chirp, Filter, Expand, Collapse,
                           Untangle, HermitianWeight, FilterProduct>;

// What happens to the tile between two exchanges.
struct Step {
  // The digits that count threads, fastest first. A thread takes several rounds
  // if they count more than the workgroup has.
  Digits threaded;
  Digits held;
  std::vector<Stage> stages;
  // The digits of the tile afterwards.
  Digits stored;
};

// The half spectrum of an odd `length` of reals, seen as those elements of the
// whole spectrum whose lowest digit is in the lower half of its `radix`. They
// are about half of it, and each of the others is the conjugate of one of them.
struct HermitianHalf {
  // The lowest digit comes first.
  Form index;
  int64_t radix = 1;
  int64_t length = 1;
};

// An axis that memory holds through an edge. Its digits do not address memory.
struct EdgeAxis {
  Edge edge;
  // The complex element, of `extent` in all.
  Form index;
  int64_t extent = 1;
  // The block's number, if the edge has a hop.
  Form block = {};
  // Between the elements of the caller's array, in real numbers.
  int64_t stride = 0;
};

// The load or the store of a kernel.
struct Access {
  Encoding encoding;
  // The digits whose strides add up to an element's offset within a batch item.
  Digits digits;
  // If not 0, the stride of the batch. It is built in where a tile's lines are
  // whole batch items with no gaps, so that their addresses simplify.
  int64_t distance = 0;
  std::vector<Guard> guards;
  std::optional<HermitianHalf> hermitian_half;
  std::vector<EdgeAxis> edge_axes;
  // Products with each element as it passes.
  std::vector<Stage> stages;
  // Whether the run-time direction, and for a store the scale, is applied.
  bool scaled = false;
  // Whether both parts of an element move in one aligned access.
  bool paired = false;
  // Whether the data should leave the cache first, as it is not needed again.
  bool streaming = false;
  // A callback is called exactly once for each element.
  Callback callback = Callback::kNone;
  Measure measure = Measure::kNone;
};

// Untangling a long axis needs line l together with line `period` - l. The loop
// `pair` counts such pairs, the tile digit `side` picks one, and `line` gives
// the digits that make up its number.
struct LinePairing {
  int pair = 0;
  int side = 0;
  int64_t period = 1;
  Form line;
};

// The tile digit that counts a workgroup's lines.
inline constexpr int kLinesDigit = 0;

// A kernel. It does not depend on the batch's length, and on its strides only
// through Access::distance.
struct Kernel {
  Scalar precision = Scalar::kSingle;
  std::vector<Digit> digits;
  // The digits of a line's number, fastest first; the batch is above them.
  Digits loops;
  std::optional<LinePairing> pairing;
  PerSide<Access> accesses;
  std::vector<Step> steps;

  int threads = 1;
  // Whether real and imaginary parts are exchanged in turn, in half the LDS.
  bool split_exchange = false;
  // Whether a convolution keeps its twiddles and chirp in registers for the way
  // back, instead of reading and multiplying them out again.
  bool keeps_factors = false;
  // The workgroups meant to share a unit, and the LDS that this leaves to each.
  int occupancy = 1;
  int lds_limit = 0;
  // Whether line numbers need more than 32 bits.
  bool wide = false;

  // The step that loads, or the one that stores.
  const Step& StepOn(Side side) const {
    return side == Side::kInput ? steps.front() : steps.back();
  }
  int64_t lines() const { return digits[kLinesDigit].size; }
  // The number of values that `some` take together.
  int64_t Count(const Digits& some) const {
    int64_t count = 1;
    for (const int digit : some) count *= digits[digit].size;
    return count;
  }
};

// The most lines of a kernel that is not wide.
inline constexpr int64_t kMaxNarrowLines = int64_t{1} << 30;

// The LDS in which a relay tells a workgroup its task.
inline constexpr int kRelayLdsBytes = 16;

// The workgroups that `batch` items need.
int64_t GroupCount(const Kernel& kernel, int64_t batch);

// The complex elements that Rader's algorithm keeps in LDS beside the tile.
int64_t SideElements(const Kernel& kernel);

// The steps in a line, such as "16 | 16 | 4x4".
std::string StepsToString(const Kernel& kernel);

}  // namespace morpho::plan
