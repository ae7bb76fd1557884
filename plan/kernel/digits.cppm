// The digits that lowering gives to the pieces and loops of a pass.
module;

#include <cstdint>
#include <limits>
#include <optional>
#include <span>

export module morpho.plan.kernel.digits;

import morpho.plan.kernel;
import morpho.plan.tree;
import morpho.plan.tree.factoring;

export namespace morpho::plan {

// The digits of one transform, in the order in which they are transformed.
struct PieceDigits {
  Digits order;
  // Its index before and after.
  Form time;
  Form frequency;
  // The index, and its range, of what later passes transform on this axis.
  Form later;
  int64_t later_count = 1;
};

// Gives `kernel` another digit, and returns its number.
int AddDigit(Kernel& kernel, const Digit& digit);

// Adds `numbers` to those that `kernel` is given, and returns the first.
Given Give(Kernel& kernel, std::initializer_list<int64_t> numbers);

// The same for each of `strides` that is among `given`, times `scalar_bytes`.
GivenStrides GiveStrides(Kernel& kernel, std::span<const int64_t> strides,
                         const DimensionSet& given, int scalar_bytes);

// Divides `whole` into new digits of `sizes`. They end up in the order of the
// frequency index, unless a backward transform `returns` them.
PieceDigits AddPieceDigits(Kernel& kernel, const Digit& whole,
                           std::span<const int64_t> sizes, bool returns);

// A piece with its digits.
struct LoweredPiece {
  const Piece* piece = nullptr;
  const Factoring* factoring = nullptr;
  PieceDigits digits;
  // Set if the piece has a half-length real step.
  std::optional<Untangle> untangle = {};
  // Set if the piece is real and odd, and skips the conjugate half of its work.
  std::optional<HermitianHalf> hermitian_half = {};
  // For the input and the output: a digit that counts only the elements that
  // are in memory. The tile has it while it works on other axes.
  PerSide<std::optional<int>> stored = {};
};

// The loops of a pass, with a digit for each.
struct Loops {
  std::span<const IndexDigit> parts;
  Digits digits;

  // Those of `dimension` that have a time weight below `limit`, each weighted
  // by `weight`.
  Form Along(int dimension, int64_t IndexDigit::* weight,
             int64_t limit = std::numeric_limits<int64_t>::max()) const;
  // The digits that are not in `form`.
  Digits Besides(const Form& form) const;
  // The index along the whole axis of `lowered`, in time or in frequency.
  Form AxisIndex(const LoweredPiece& lowered, bool in_time) const;
};

}  // namespace morpho::plan
