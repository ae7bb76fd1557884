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

  void WritePieces(std::span<const Lowered> pieces) {
    for (const Lowered& piece : pieces) WritePiece(piece);
    if (!pass_.spectrum_strides) return;
    WriteProduct(pieces);
    for (const Lowered& piece : std::views::reverse(pieces)) {
      WriteReturn(piece);
      Narrow(piece, piece.line.time);
    }
  }

 private:
  void WritePiece(const Lowered& lowered) {
    const Line& line = lowered.line;
    const Action action = lowered.piece->action;
    const std::optional<Untangle>& untangle = lowered.untangle;
    const bool tangles = untangle && untangle->backward;
    Widen(lowered, tangles                     ? Form{{untangle->spectrum}}
                   : action == Action::kReturn ? line.frequency
                                               : line.time);
    if (action == Action::kReturn) {
      WriteReturn(lowered);
      return Narrow(lowered, line.time);
    }
    if (tangles) WriteTangle(*untangle, line.time);
    if (action == Action::kConvolve) {
      WriteConvolution(line, LongFilter(*lowered.piece, line));
    } else if (action == Action::kBackward) {
      WriteBackward(line);
    } else {
      WriteForward(line, *lowered.factoring);
    }
    const bool untangles = untangle && !untangle->backward;
    if (untangles) {
      if (!line.digits.empty()) writer_.Close({untangle->half, line.frequency});
      writer_.AddStep(*untangle);
    }
    if (action != Action::kRoundTrip)
      Narrow(lowered, untangles ? Form{{untangle->spectrum}} : line.frequency);
  }

  // Goes from the elements that were loaded to all of `index`.
  void Widen(const Lowered& lowered, const Form& index) {
    if (const std::optional<int>& digit = lowered.stored[0])
      writer_.Open(
          Regrouping<Expand>(*digit, index, lowered.piece->input_edge.value()));
  }

  // Goes from all of `index` to the elements that will be stored.
  void Narrow(const Lowered& lowered, const Form& index) {
    if (const std::optional<int>& digit = lowered.stored[1])
      writer_.Close(Regrouping<Collapse>(*digit, index,
                                         lowered.piece->output_edge.value()));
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

  void WriteProduct(std::span<const Lowered> pieces) {
    // The spectrum digit of a mirrored tile is the whole axis, the line's
    // number included.
    FilterProduct product = {
        kernel_.mirror ? loops_.Besides(kernel_.mirror->line) : loops_.digits};
    for (const int digit : writer_.tile()) {
      if (digit != kLinesDigit) product.digits.push_back(digit);
    }
    if (pieces.empty() || pieces.front().piece->real_step != RealStep::kFold)
      return writer_.Add(std::move(product));
    const Form index = loops_.AxisIndex(pieces.front(), /*in_time=*/false);
    const int64_t length = Product(pieces.front().piece->split);
    product.bound = {index, length / 2 + 1};
    writer_.Add(std::move(product));
    writer_.Add(Fold{index, length});
  }

  // The transpose of WriteForward(), and of the real step after it.
  void WriteReturn(const Lowered& lowered) {
    const Line& line = lowered.line;
    if (lowered.untangle) WriteTangle(*lowered.untangle, line.frequency);
    for (int index = std::ssize(line.digits) - 1; index >= 0; --index) {
      const int digit = line.digits[index];
      const Factor& factor = (*lowered.factoring)[index];
      if (factor.method == Method::kButterfly) writer_.Hold(digit);
      Twiddle twiddle = TwiddleAfter(line, index);
      if (!twiddle.rest.empty()) writer_.Add(std::move(twiddle));
      if (factor.method == Method::kButterfly) {
        writer_.Add(Butterfly{digit});
      } else {
        WritePrime(digit, factor);
      }
    }
  }

  // The twiddle between digit `index` of `line` and all that follows it.
  Twiddle TwiddleAfter(const Line& line, int index) const {
    const Term& term = line.time[index];
    const Form within(line.time.begin() + index + 1, line.time.end());
    return {term.digit, Scaled(within, line.later_count) + line.later,
            kernel_.digits[term.digit].size * term.weight * line.later_count};
  }

  // Digits past the end of `factoring` are butterflies.
  void WriteForward(const Line& line, const Factoring& factoring) {
    for (int index = 0; index < std::ssize(line.digits); ++index) {
      const int digit = line.digits[index];
      if (index < std::ssize(factoring) &&
          factoring[index].method != Method::kButterfly) {
        WritePrime(digit, factoring[index]);
      } else {
        // The digits differ from `digit` only where a reflection halves one.
        const int before = line.time[index].digit;
        if (before != digit) writer_.Open({before, {{digit}}});
        writer_.Hold(digit);
        writer_.Add(Butterfly{digit});
      }
      Twiddle twiddle = TwiddleAfter(line, index);
      if (!twiddle.rest.empty()) writer_.Add(std::move(twiddle));
      const int after = line.frequency[index].digit;
      if (after != digit) writer_.Close({after, {{digit}}});
    }
  }

  void WriteBackward(const Line& line) {
    for (int index = std::ssize(line.digits) - 1; index >= 0; --index) {
      writer_.Hold(line.digits[index]);
      Twiddle twiddle = TwiddleAfter(line, index);
      twiddle.backward = true;
      if (!twiddle.rest.empty()) writer_.Add(std::move(twiddle));
      writer_.Add(Butterfly{line.digits[index], /*backward=*/true});
    }
  }

  void WriteConvolution(const Line& line, Filter filter) {
    WriteForward(line, {});
    writer_.Add(std::move(filter));
    WriteBackward(line);
  }

  // The frequency index of `line`, in the order of its last step: the lanes
  // fastest first, then the held digit.
  static Form InReadingOrder(const Line& line) {
    Form form = line.frequency;
    std::reverse(form.begin(), form.end() - 1);
    return form;
  }

  Filter LongFilter(const Piece& piece, const Line& line) const {
    const int64_t padded = Product(piece.split);
    Form earlier = loops_.Along(piece.axis, &Part::time_weight);
    for (Term& term : earlier) {
      term.weight = padded / (term.weight * kernel_.digits[term.digit].size);
    }
    return {Scaled(InReadingOrder(line), padded / piece.length()) + earlier,
            piece.bluestein_length};
  }

  void WritePrime(int digit, const Factor& factor) {
    const bool rader = factor.method == Method::kRader;
    const Line line = AddLine(kernel_, Digit(kernel_.digits[digit]),
                              factor.radices, /*returns=*/true);
    const Chirp chirp = {line.time, factor.size};
    writer_.Open({digit, line.time, rader});
    writer_.Hold(line.digits.front());
    if (!rader) writer_.Add(chirp);
    WriteConvolution(line, {InReadingOrder(line), factor.size, rader});
    if (!rader) writer_.Add(chirp);
    writer_.Close({digit, line.time, rader});
  }

  const Pass& pass_;
  const Loops& loops_;
  Kernel& kernel_;
  StepWriter& writer_;
};

}  // namespace

void WriteStages(const Pass& pass, std::span<const Lowered> pieces,
                 const Loops& loops, Kernel& kernel, StepWriter& writer) {
  StageWriter(pass, loops, kernel, writer).WritePieces(pieces);
}

}  // namespace morpho::plan
