module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <ranges>
#include <span>
#include <utility>

module morpho.plan.kernel.stages;

import morpho.plan.integers;
import morpho.plan.tree.edge;
import morpho.plan.tree.factoring;

namespace morpho::plan {
namespace {

class StageWriter {
 public:
  StageWriter(const Pass& pass, const Loops& loops, Kernel& kernel,
              StepWriter& writer)
      : pass_(pass), loops_(loops), kernel_(kernel), writer_(writer) {}

  void WritePieces(std::span<const LoweredPiece> pieces) {
    for (const LoweredPiece& piece : pieces) WritePiece(piece);
    if (!pass_.spectrum_strides) return;
    WriteProduct(pieces);
    for (const LoweredPiece& piece : std::views::reverse(pieces)) {
      WriteReturn(piece);
      Narrow(piece, piece.digits.time);
    }
  }

 private:
  void WritePiece(const LoweredPiece& lowered) {
    const PieceDigits& digits = lowered.digits;
    const Action action = lowered.piece->action;
    const std::optional<Untangle>& untangle = lowered.untangle;
    const bool tangles = untangle && untangle->backward;
    Widen(lowered, tangles                     ? Form{{untangle->spectrum}}
                   : action == Action::kReturn ? digits.frequency
                                               : digits.time);
    if (action == Action::kReturn) {
      WriteReturn(lowered);
      return Narrow(lowered, digits.time);
    }
    if (tangles) WriteTangle(*untangle, digits.time);
    if (action == Action::kConvolve) {
      WriteConvolution(digits, LongFilter(*lowered.piece, digits));
    } else if (action == Action::kBackward) {
      WriteBackward(digits);
    } else {
      WriteForward(digits, *lowered.factoring);
    }
    const bool untangles = untangle && !untangle->backward;
    if (untangles) {
      if (!digits.order.empty())
        writer_.Close({untangle->half, digits.frequency});
      writer_.AddStep(*untangle);
    }
    if (action != Action::kRoundTrip)
      Narrow(lowered,
             untangles ? Form{{untangle->spectrum}} : digits.frequency);
  }

  // Goes from the elements that were loaded to all of `index`.
  void Widen(const LoweredPiece& lowered, const Form& index) {
    if (const std::optional<int>& digit = lowered.stored.input)
      writer_.Open(Regrouping<Expand>(*digit, index,
                                      lowered.piece->ends.input.edge.value()));
  }

  // Goes from all of `index` to the elements that will be stored.
  void Narrow(const LoweredPiece& lowered, const Form& index) {
    if (const std::optional<int>& digit = lowered.stored.output)
      writer_.Close(Regrouping<Collapse>(
          *digit, index, lowered.piece->ends.output.edge.value()));
  }

  template <typename Stage>
  static Stage Regrouping(int digit, const Form& index, const Edge& edge) {
    return {.digit = digit,
            .parts = index,
            .first = edge.range.first,
            .period = edge.wraps ? edge.length : 0};
  }

  void WriteTangle(Untangle untangle, const Form& index) {
    untangle.backward = true;
    writer_.AddStep(untangle);
    if (!index.empty()) writer_.Open({untangle.half, index});
  }

  void WriteProduct(std::span<const LoweredPiece> pieces) {
    // The spectrum digit of a paired tile is the whole axis, the line's
    // number included.
    FilterProduct product = {kernel_.pairing
                                 ? loops_.Besides(kernel_.pairing->line)
                                 : loops_.digits};
    for (const int digit : writer_.tile()) {
      if (digit != kLinesDigit) product.digits.push_back(digit);
    }
    if (pieces.empty() || pieces.front().piece->real_step != RealStep::kWeigh)
      return writer_.Add(std::move(product));
    const Form index = loops_.AxisIndex(pieces.front(), /*in_time=*/false);
    const int64_t length = Product(pieces.front().piece->split);
    product.guard = {index, length / 2 + 1};
    writer_.Add(std::move(product));
    writer_.Add(HermitianWeight{index, length});
  }

  // The transpose of WriteForward(), and of the real step after it.
  void WriteReturn(const LoweredPiece& lowered) {
    const PieceDigits& digits = lowered.digits;
    if (lowered.untangle) WriteTangle(*lowered.untangle, digits.frequency);
    for (int index = std::ssize(digits.order) - 1; index >= 0; --index) {
      const int digit = digits.order[index];
      const Factor& factor = (*lowered.factoring)[index];
      if (factor.method == Method::kButterfly) writer_.Hold(digit);
      Twiddle twiddle = TwiddleAfter(digits, index);
      if (!twiddle.rest.empty()) writer_.Add(std::move(twiddle));
      if (factor.method == Method::kButterfly) {
        writer_.Add(Butterfly{digit});
      } else {
        WritePrime(digit, factor);
      }
    }
  }

  // The twiddle between digit `index` of `line` and all that follows it.
  Twiddle TwiddleAfter(const PieceDigits& digits, int index) const {
    const Term& term = digits.time[index];
    const Form within(digits.time.begin() + index + 1, digits.time.end());
    return {term.digit, Scaled(within, digits.later_count) + digits.later,
            kernel_.digits[term.digit].size * term.weight * digits.later_count};
  }

  // Digits past the end of `factoring` are butterflies.
  void WriteForward(const PieceDigits& digits, const Factoring& factoring) {
    for (int index = 0; index < std::ssize(digits.order); ++index) {
      const int digit = digits.order[index];
      if (index < std::ssize(factoring) &&
          factoring[index].method != Method::kButterfly) {
        WritePrime(digit, factoring[index]);
      } else {
        // The digits differ from `digit` only where a Hermitian half halves
        // one.
        const int before = digits.time[index].digit;
        if (before != digit) writer_.Open({before, {{digit}}});
        writer_.Hold(digit);
        writer_.Add(Butterfly{digit});
      }
      Twiddle twiddle = TwiddleAfter(digits, index);
      if (!twiddle.rest.empty()) writer_.Add(std::move(twiddle));
      const int after = digits.frequency[index].digit;
      if (after != digit) writer_.Close({after, {{digit}}});
    }
  }

  void WriteBackward(const PieceDigits& digits) {
    for (int index = std::ssize(digits.order) - 1; index >= 0; --index) {
      writer_.Hold(digits.order[index]);
      Twiddle twiddle = TwiddleAfter(digits, index);
      twiddle.backward = true;
      if (!twiddle.rest.empty()) writer_.Add(std::move(twiddle));
      writer_.Add(Butterfly{digits.order[index], /*backward=*/true});
    }
  }

  void WriteConvolution(const PieceDigits& digits, Filter filter) {
    WriteForward(digits, {});
    writer_.Add(std::move(filter));
    WriteBackward(digits);
  }

  // The frequency index of `line`, in the order of its last step: the lanes
  // fastest first, then the held digit.
  static Form InReadingOrder(const PieceDigits& digits) {
    Form form = digits.frequency;
    std::reverse(form.begin(), form.end() - 1);
    return form;
  }

  Filter LongFilter(const Piece& piece, const PieceDigits& digits) const {
    const int64_t padded = Product(piece.split);
    Form earlier = loops_.Along(piece.axis, &IndexDigit::time_weight);
    for (Term& term : earlier) {
      term.weight = padded / (term.weight * kernel_.digits[term.digit].size);
    }
    return {Scaled(InReadingOrder(digits), padded / piece.length()) + earlier,
            piece.bluestein_length};
  }

  void WritePrime(int digit, const Factor& factor) {
    const bool rader = factor.method == Method::kRader;
    const PieceDigits digits =
        AddPieceDigits(kernel_, Digit(kernel_.digits[digit]), factor.radices,
                       /*returns=*/true);
    const Chirp chirp = {digits.time, factor.size};
    writer_.Open({digit, digits.time, rader});
    writer_.Hold(digits.order.front());
    if (!rader) writer_.Add(chirp);
    WriteConvolution(digits, {InReadingOrder(digits), factor.size, rader});
    if (!rader) writer_.Add(chirp);
    writer_.Close({digit, digits.time, rader});
  }

  const Pass& pass_;
  const Loops& loops_;
  Kernel& kernel_;
  StepWriter& writer_;
};

}  // namespace

void WriteStages(const Pass& pass, std::span<const LoweredPiece> pieces,
                 const Loops& loops, Kernel& kernel, StepWriter& writer) {
  StageWriter(pass, loops, kernel, writer).WritePieces(pieces);
}

}  // namespace morpho::plan
