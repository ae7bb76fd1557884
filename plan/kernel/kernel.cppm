// One kernel, at the level of digits. Every index is written in mixed-radix
// digits. A workgroup holds a tile of them and works on it in steps; in a step
// a thread holds all values of a few digits in registers, and between steps the
// tile is exchanged through LDS. The first step loads and the last one stores.

module;

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"

export module morpho.plan.kernel;

export import morpho.plan.integers;
export import morpho.plan.kernel.stage;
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
  // Its strides are multiples of this dimension's.
  int dimension = 0;
  // For a loop: its size, which the two numbers of its Reciprocal follow.
  Given given_size = {};
  // For a digit of the tile: if set, only this many of its values exist.
  std::optional<OfLength> own_size = {};
};

// What happens to the tile between two exchanges.
struct Step {
  // The digits that count threads, fastest first. A thread takes several rounds
  // if they count more than the workgroup has.
  Digits threaded;
  Digits held;
  std::vector<Stage> stages;
  // The digits of the tile afterwards.
  Digits stored;

  // Whether the tile has other digits after it than before.
  bool regroups() const {
    return absl::c_any_of(stages, [](const Stage& stage) {
      return RegroupingOf(stage, Side::kInput) != nullptr ||
             RegroupingOf(stage, Side::kOutput) != nullptr ||
             As<Untangle>(stage) != nullptr;
    });
  }

  // Its first stage of that kind; null if it has none.
  template <typename Kind>
  const Kind* Find() const {
    for (const Stage& stage : stages) {
      if (const Kind* found = As<Kind>(stage)) return found;
    }
    return nullptr;
  }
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
  int dimension = 0;
  // As in an End. If the edge has an inner range, its two numbers are given.
  Range held = {};
  Given given_held = {};
};

// What a workgroup asks the cache for, so that memory stays busy while few
// workgroups are loading.
struct Lookahead {
  // It is the tile of the workgroup that comes this many later; 0 for none.
  int64_t groups = 0;

  // The offsets to ask for from that tile's first element, fastest first. They
  // count bytes, or else a stride that is given.
  struct Run {
    Progression offsets;
    Given unit = {};
  };
  std::vector<Run> runs;
};

// The load or the store of a kernel.
struct Access {
  Encoding encoding;
  // The digits whose strides add up to an element's offset within a batch item.
  Digits digits;
  GivenStrides strides;
  // The stride of the batch. It is built in only where a tile's lines are whole
  // batch items with no gaps, so that their addresses simplify.
  int64_t distance = 0;
  bool packed = false;
  std::vector<Guard> guards;
  std::optional<HermitianHalf> hermitian_half;
  std::vector<EdgeAxis> edge_axes;
  // What each element is multiplied by as it passes.
  std::vector<ProductStage> products;
  // Whether the run-time direction, and for a store the scale, is applied.
  bool scaled = false;
  // Whether both parts of an element move in one aligned access.
  bool paired = false;
  // Whether the data should leave the cache first, as it is not needed again.
  bool streaming = false;
  Lookahead lookahead = {};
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

// Where the tile lies during one exchange. A cell holds a complex number, or
// half of one if the exchange is split.
struct ExchangeLayout {
  // The cell of an element.
  Form cell;
  int64_t cells = 0;
  // If `period` is not 0, cell c moves to c ^ (c / `period` % `slots`), which
  // spreads a tile over the banks where there is no room to pad it.
  int64_t period = 0;
  int slots = 1;
  // Whether the step before it writes each element where it read one, so that
  // no barrier need part its reads from its writes.
  bool in_place = false;
};

// A workgroup's LDS: the tile, and after it the elements zero of Rader's
// algorithm.
struct LdsLayout {
  // One after each step but the last.
  std::vector<ExchangeLayout> exchanges;
  int tile_bytes = 0;
  int bytes = 0;
};

// The tile digit that counts a workgroup's lines.
inline constexpr int kLinesDigit = 0;

// A kernel, with the numbers of one problem. Its code depends on those that it
// is given only through whether offsets fit 32 bits.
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
  // Whether its arithmetic is done two numbers at a time.
  bool packed = false;
  // Whether a thread moves neighbouring elements in one access.
  bool widens = false;
  // The workgroups meant to share a unit.
  int occupancy = 1;
  LdsLayout lds;
  // Whether line numbers need more than 32 bits.
  bool wide = false;
  // The most batch items of a launch.
  int64_t items = 1;
  // What each Given stands for.
  std::vector<int64_t> numbers;
  // If set, the kernel serves the members of a group, and this is the m of
  // OfLength. Each workgroup then reads its numbers from its member's record.
  Given length = {};

  // The step that loads, or the one that stores.
  const Step& StepOn(Side side) const {
    return side == Side::kInput ? steps.front() : steps.back();
  }
  int element_bytes() const { return 2 * Bytes(precision); }
  int cell_bytes() const { return element_bytes() / (split_exchange ? 2 : 1); }
  int64_t lines() const { return digits[kLinesDigit].size; }
  // The number of values that those of `some` before `digit` take together.
  int64_t StrideIn(const Digits& some, int digit) const {
    int64_t stride = 1;
    for (const int* each = some.begin(); each != some.end() && *each != digit;
         ++each)
      stride *= digits[*each].size;
    return stride;
  }
  // The number of values that `some` take together.
  int64_t Count(const Digits& some) const { return StrideIn(some, -1); }

  bool has_given_loop() const {
    return absl::c_any_of(loops,
                          [&](int loop) { return digits[loop].given_size; });
  }
};

// The most lines of a kernel that is not wide.
inline constexpr int64_t kMaxNarrowLines = int64_t{1} << 30;

// The LDS in which a relay tells a workgroup its task.
inline constexpr int kRelayLdsBytes = 16;

// The workgroups that `batch` items need.
int64_t GroupCount(const Kernel& kernel, int64_t batch);

// Whether the rounds of `step` come in twos, in which thread t takes the
// numbers 2t and 2t + 1. They do where that lets it widen its loads or its
// stores.
bool TakesNeighbours(const Kernel& kernel, const Step& step);

// The bytes that Rader's algorithm keeps in LDS beside the tile.
int64_t SideBytes(const Kernel& kernel);

// How many of `count` roots the finest table has. If that is not all, root j is
// the product of two: j % that from this table, and j / that from the rest,
// which may be divided again. All of a kernel's tables should stay in a unit's
// first cache.
constexpr int64_t FineRoots(int64_t count) {
  constexpr int64_t kMostInOneTable = 1 << 10;
  constexpr int64_t kMostInTwoTables = 1 << 22;
  if (count <= kMostInOneTable) return count;
  return int64_t{1} << DivideUp(std::bit_width<uint64_t>(count - 1),
                                count <= kMostInTwoTables ? 2 : 3);
}

}  // namespace morpho::plan
