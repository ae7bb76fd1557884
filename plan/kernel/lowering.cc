module;

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

module morpho.plan.kernel.lowering;

import morpho.plan.kernel.accesses;
import morpho.plan.kernel.digits;
import morpho.plan.kernel.stage_writer;
import morpho.plan.kernel.step_writer;
import morpho.plan.tree;

namespace morpho::plan {
namespace {

class Lowerer {
 public:
  Lowerer(const Route& route, const Outline& outline)
      : route_(route),
        outline_(outline),
        layouts_{ElementLayout(route, Side::kInput),
                 ElementLayout(route, Side::kOutput)} {}

  Kernel Run() && {
    kernel_.precision = Arithmetic(route_.layouts.output.encoding.scalar);
    kernel_.items = route_.batch;
    AddDigit(kernel_, {});
    AddLoops();
    Digits tile = {kLinesDigit};
    std::vector<LoweredPiece> pieces;
    pieces.reserve(route_.pass.pieces.size());
    for (const Piece& piece : route_.pass.pieces) {
      pieces.push_back(
          AddPiece(piece, outline_.factorings[pieces.size()], tile));
    }
    OrderLoops();
    kernel_.accesses.input.digits = tile;

    StepWriter writer(kernel_, tile, outline_.merge_limit);
    // Untangling two reals would read their one element as its own partner too.
    const bool rereads =
        route_.callbacks.input != Callback::kNone && !pieces.empty() &&
        pieces.front().piece->real_step == RealStep::kUntangle &&
        pieces.front().digits.order.empty();
    if (outline_.copies.input || rereads) writer.AddCopyStep();
    WriteStages(route_, pieces, loops_, kernel_, writer);
    if (outline_.copies.output) writer.AddCopyStep();
    kernel_.accesses.output.digits = writer.Finish();

    for (const Side side : kSides)
      FinishAccess(route_, layouts_[side], side, pieces, loops_, kernel_);
    return std::move(kernel_);
  }

 private:
  Digit DigitFor(const IndexDigit& part) const {
    return {part.size,
            {StrideOf(route_.pass, layouts_.input, Side::kInput, part),
             StrideOf(route_.pass, layouts_.output, Side::kOutput, part)},
            SpectrumStrideOf(route_.pass, part),
            part.dimension};
  }

  // A digit for `size` successive elements of `axis`, which is whole on each
  // side that it addresses.
  Digit AxisDigit(int axis, int64_t size) const {
    return {size,
            {layouts_.input.strides[axis], layouts_.output.strides[axis]},
            SpectrumStrideOf(route_.pass, {.dimension = axis}),
            axis};
  }

  void AddLoops() {
    loops_.parts = route_.pass.loops;
    for (const IndexDigit& part : loops_.parts) {
      Digit digit = DigitFor(part);
      if (part.given) {
        // A wide kernel divides.
        const auto [multiplier, shift] =
            ReciprocalOf(std::min(part.size, kMaxNarrowLines));
        digit.given_size = Give(kernel_, {part.size, multiplier, shift});
      }
      loops_.digits.push_back(AddDigit(kernel_, digit));
    }
    kernel_.loops = loops_.digits;
  }

  LoweredPiece AddPiece(const Piece& piece, const Factoring& factoring,
                        Digits& tile) {
    const IndexDigit part = piece.DigitAt(piece.index);
    Digit whole = DigitFor(part);
    if (piece.padded_length != 0) {
      kernel_.length = Give(kernel_, {part.size});
      whole.own_size.emplace();
    }
    std::vector<int64_t> sizes;
    for (const Factor& factor : factoring) sizes.push_back(factor.size);
    LoweredPiece lowered = {
        &piece, &factoring,
        AddPieceDigits(kernel_, whole, sizes,
                       piece.bluestein_length != 0 || piece.returns())};
    PieceDigits& digits = lowered.digits;
    if (whole.own_size)
      kernel_.digits[digits.order.front()].own_size = whole.own_size;
    digits.later_count = part.time_weight;
    digits.later =
        loops_.Along(piece.axis, &IndexDigit::time_weight, part.time_weight);
    // Between the passes of a convolution, a piece is in frequency order.
    for (const Term& term : digits.frequency) {
      Digit& digit = kernel_.digits[term.digit];
      if (piece.action == Action::kForward) {
        digit.strides.output = whole.strides.output * term.weight;
      } else if (piece.action == Action::kBackward ||
                 piece.action == Action::kReturn) {
        digit.strides.input = whole.strides.input * term.weight;
      }
    }

    Digits loaded = digits.order;
    const bool tangles = piece.real_step == RealStep::kTangle;
    if (tangles || piece.real_step == RealStep::kUntangle) {
      const Untangle untangle = AddUntangle(piece, whole, tile);
      lowered.untangle = untangle;
      if (tangles) loaded = {untangle.spectrum};
      if (!tangles && sizes.empty()) loaded = {untangle.half};
    }
    if (SkipsConjugates(piece, factoring)) {
      const bool backward = piece.real_step == RealStep::kWeigh;
      lowered.hermitian_half = AddHermitianHalf(backward, digits);
      if (backward) loaded.back() = digits.time.back().digit;
    }
    for (const Side side : kSides) {
      if (!SkipsLines(piece, side)) continue;
      const bool input = side == Side::kInput;
      const int digit = AddDigit(
          kernel_,
          AxisDigit(piece.axis, piece.ends[side].edge.value().range.count));
      lowered.stored[side] = digit;
      if (input) loaded = {digit};
    }
    tile.insert(tile.end(), loaded.begin(), loaded.end());
    return lowered;
  }

  // Whether the tile works on another axis between `piece` and `side`, where
  // some of its lines would be zero or dropped.
  bool SkipsLines(const Piece& piece, Side side) const {
    const bool input = side == Side::kInput;
    const std::optional<Edge>& edge = piece.ends[side].edge;
    const std::vector<Piece>& pieces = route_.pass.pieces;
    const Piece& nearest = input || piece.action == Action::kRoundTrip
                               ? pieces.front()
                               : pieces.back();
    return edge && edge->range.count < edge->length &&
           edge->end_weights == EndWeights() && &piece != &nearest &&
           piece.split.size() == 1 && piece.real_step != RealStep::kWeigh;
  }

  // With another axis in the tile, a conjugate would lie on another line.
  bool SkipsConjugates(const Piece& piece, const Factoring& factoring) const {
    if (route_.pass.pieces.size() > 1 || piece.split.size() > 1 ||
        piece.bluestein_length != 0 || piece.action != Action::kForward ||
        piece.length() % 2 == 0 || factoring.size() < 2) {
      return false;
    }
    if (piece.real_step == RealStep::kWeigh) {
      // It reads some elements twice.
      return !piece.ends.input.edge &&
             factoring.back().method == Method::kButterfly &&
             route_.callbacks.input == Callback::kNone;
    }
    return layouts_.input.encoding.format == Format::kReal &&
           piece.ends.output.extent == piece.length() / 2 + 1 &&
           !piece.ends.output.edge &&
           factoring.front().method == Method::kButterfly;
  }

  // Gives the spectrum side of `digits` a lowest digit of half the size.
  HermitianHalf AddHermitianHalf(bool backward, PieceDigits& digits) {
    Term& lowest = backward ? digits.time.back() : digits.frequency.front();
    Digit half = kernel_.digits[lowest.digit];
    HermitianHalf hermitian_half = {.radix = half.size,
                                    .length = kernel_.Count(digits.order)};
    half.size = half.size / 2 + 1;
    lowest.digit = AddDigit(kernel_, half);
    hermitian_half.index = backward
                               ? Form(digits.time.rbegin(), digits.time.rend())
                               : digits.frequency;
    return hermitian_half;
  }

  Untangle AddUntangle(const Piece& piece, const Digit& whole, Digits& tile) {
    const bool backward = piece.real_step == RealStep::kTangle;
    const int64_t half_length = Product(piece.split);
    const int64_t period = half_length / whole.size;
    Digit spectrum = AxisDigit(piece.axis, half_length + 1);
    Digit pair = whole;
    if (whole.own_size) {
      spectrum.own_size = {1, 1};
      pair.own_size = {2, 1};
    }
    if (period == 1) {
      pair.size = whole.size / 2 + 1;
    } else {
      LinePairing pairing = {
          .period = period,
          .line = loops_.Along(piece.axis,
                               backward && piece.action == Action::kForward
                                   ? &IndexDigit::time_weight
                                   : &IndexDigit::frequency_weight)};
      Digit pairs =
          kernel_
              .digits[std::ranges::min(pairing.line, {}, &Term::weight).digit];
      pairs.size = period / 2 + 1;
      pairing.pair = AddDigit(kernel_, pairs);
      pairing.side = AddDigit(kernel_, {.size = 2});
      kernel_.loops = loops_.Besides(pairing.line);
      kernel_.loops.push_back(pairing.pair);
      tile.push_back(pairing.side);
      kernel_.pairing = std::move(pairing);
    }
    return {
        AddDigit(kernel_, whole),
        AddDigit(kernel_, spectrum),
        AddDigit(kernel_, pair),
        2 * half_length,
        backward,
        piece.action == Action::kRoundTrip && route_.pass.pieces.size() == 1};
  }

  // A workgroup's lines are neighbours on the side where the pieces alone would
  // not make accesses contiguous.
  void OrderLoops() {
    const auto rank = [](int64_t stride) {
      return stride == 0 ? std::numeric_limits<int64_t>::max()
                         : std::abs(stride);
    };
    int64_t fastest_piece = rank(0);
    for (const Piece& piece : route_.pass.pieces) {
      if (piece.length() == 1) continue;
      fastest_piece =
          std::min(fastest_piece,
                   rank(DigitFor(piece.DigitAt(piece.index)).strides.input));
    }
    const bool by_input = std::ranges::any_of(kernel_.loops, [&](int loop) {
      return rank(kernel_.digits[loop].strides.input) < fastest_piece;
    });
    std::ranges::stable_sort(kernel_.loops, {}, [&](int loop) {
      const Digit& digit = kernel_.digits[loop];
      return rank(by_input ? digit.strides.input : digit.strides.output);
    });
    // The batch is given no strides, which ranks it as the slowest.
    if (!kernel_.loops.empty()) {
      kernel_.digits[kLinesDigit] = kernel_.digits[kernel_.loops.front()];
      kernel_.digits[kLinesDigit].size = 1;
      kernel_.digits[kLinesDigit].given_size.reset();
    }
  }

  const Route& route_;
  const Outline& outline_;
  const PerSide<Layout> layouts_;
  Kernel kernel_;
  Loops loops_;
};

}  // namespace

Kernel Lower(const Route& route, const Outline& outline) {
  assert(outline.factorings.size() == route.pass.pieces.size());
  return Lowerer(route, outline).Run();
}

}  // namespace morpho::plan
