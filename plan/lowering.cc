module;

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

module morpho.plan.lowering;

import morpho.plan.accesses;
import morpho.plan.edge;
import morpho.plan.integers;
import morpho.plan.lines;
import morpho.plan.problem;
import morpho.plan.step_writer;
import morpho.plan.tree;

namespace morpho::plan {
namespace {

class Lowerer {
 public:
  Lowerer(const Route& route, const Outline& outline)
      : route_(route),
        outline_(outline),
        input_(ElementLayout(route, Side::kInput)),
        output_(ElementLayout(route, Side::kOutput)) {}

  Kernel Run() && {
    kernel_.precision = Arithmetic(route_.output.encoding.scalar);
    NewDigit({});
    AddLoops();
    Digits tile = {kLinesDigit};
    std::vector<Lowered> pieces;
    pieces.reserve(route_.pass.pieces.size());
    for (const Piece& piece : route_.pass.pieces) {
      pieces.push_back(
          AddPiece(piece, outline_.factorings[pieces.size()], tile));
    }
    OrderLoops();
    kernel_.input.digits = tile;

    StepWriter writer(kernel_, tile, outline_.merge_limit);
    // Untangling two reals would read their one element as its own partner too.
    const bool rereads =
        route_.input_callback != Callback::kNone && !pieces.empty() &&
        pieces.front().piece->real_step == RealStep::kUntangle &&
        pieces.front().line.digits.empty();
    if (outline_.copy_in || rereads) writer.AddCopyStep();
    WritePieces(pieces, writer);
    if (outline_.copy_out) writer.AddCopyStep();
    kernel_.output.digits = writer.Finish();

    FinishAccess(route_, input_, Side::kInput, pieces, loops_, kernel_);
    FinishAccess(route_, output_, Side::kOutput, pieces, loops_, kernel_);
    return std::move(kernel_);
  }

 private:
  int NewDigit(const Digit& digit) {
    kernel_.digits.push_back(digit);
    return static_cast<int>(kernel_.digits.size()) - 1;
  }

  Digit DigitFor(const Part& part) const {
    return {part.size, StrideOf(route_.pass, input_, Side::kInput, part),
            StrideOf(route_.pass, output_, Side::kOutput, part),
            SpectrumStrideOf(route_.pass, part)};
  }

  // A digit for `size` successive elements of `axis`, which is whole on each
  // side that it addresses.
  Digit AxisDigit(int axis, int64_t size) const {
    return {size, input_.strides[axis], output_.strides[axis],
            SpectrumStrideOf(route_.pass, {.dimension = axis})};
  }

  void AddLoops() {
    loops_.parts = route_.pass.loops;
    for (const Part& part : loops_.parts) {
      loops_.digits.push_back(NewDigit(DigitFor(part)));
    }
    kernel_.loops = loops_.digits;
  }

  // Divides `whole` into digits of `sizes`. They end up in the order of the
  // frequency index, unless a backward transform `returns` them.
  Line NewLine(const Digit& whole, std::span<const int64_t> sizes,
               bool returns) {
    Line line;
    int64_t time_weight = Product(sizes);
    int64_t frequency_weight = 1;
    for (const int64_t size : sizes) {
      time_weight /= size;
      const int digit = NewDigit(
          {size, whole.input_stride * time_weight,
           whole.output_stride * (returns ? time_weight : frequency_weight),
           whole.spectrum_stride * frequency_weight});
      line.digits.push_back(digit);
      line.time.push_back({digit, time_weight});
      line.frequency.push_back({digit, frequency_weight});
      frequency_weight *= size;
    }
    return line;
  }

  Lowered AddPiece(const Piece& piece, const Factoring& factoring,
                   Digits& tile) {
    const Part part = piece.PartAt(piece.index);
    const Digit whole = DigitFor(part);
    std::vector<int64_t> sizes;
    for (const Factor& factor : factoring) sizes.push_back(factor.size);
    Lowered lowered = {
        &piece, &factoring,
        NewLine(whole, sizes, piece.bluestein_length != 0 || piece.returns())};
    Line& line = lowered.line;
    line.later_count = part.time_weight;
    line.later = loops_.Along(piece.axis, &Part::time_weight, part.time_weight);
    // Between the passes of a convolution, a piece is in frequency order.
    for (const Term& term : line.frequency) {
      Digit& digit = kernel_.digits[term.digit];
      if (piece.action == Action::kForward) {
        digit.output_stride = whole.output_stride * term.weight;
      } else if (piece.action == Action::kBackward ||
                 piece.action == Action::kReturn) {
        digit.input_stride = whole.input_stride * term.weight;
      }
    }

    Digits loaded = line.digits;
    const bool tangles = piece.real_step == RealStep::kTangle;
    if (tangles || piece.real_step == RealStep::kUntangle) {
      const Untangle untangle = AddUntangle(piece, whole, tile);
      lowered.untangle = untangle;
      if (tangles) loaded = {untangle.spectrum};
      if (!tangles && sizes.empty()) loaded = {untangle.half};
    }
    if (Reflects(piece, factoring)) {
      const bool backward = piece.real_step == RealStep::kFold;
      lowered.reflection = AddReflection(backward, line);
      if (backward) loaded.back() = line.time.back().digit;
    }
    for (const Side side : {Side::kInput, Side::kOutput}) {
      if (!SkipsLines(piece, side)) continue;
      const bool input = side == Side::kInput;
      const int digit = NewDigit(AxisDigit(
          piece.axis,
          (input ? piece.input_edge : piece.output_edge).value().range.count));
      lowered.stored[input ? 0 : 1] = digit;
      if (input) loaded = {digit};
    }
    tile.insert(tile.end(), loaded.begin(), loaded.end());
    return lowered;
  }

  // Whether the tile works on another axis between `piece` and `side`, where
  // some of its lines would be zero or dropped.
  bool SkipsLines(const Piece& piece, Side side) const {
    const bool input = side == Side::kInput;
    const std::optional<Edge>& edge =
        input ? piece.input_edge : piece.output_edge;
    const std::vector<Piece>& pieces = route_.pass.pieces;
    const Piece& nearest = input || piece.action == Action::kRoundTrip
                               ? pieces.front()
                               : pieces.back();
    return edge && edge->range.count < edge->length && &piece != &nearest &&
           piece.split.size() == 1 && piece.real_step != RealStep::kFold;
  }

  // With another axis in the tile, a conjugate would lie on another line.
  bool Reflects(const Piece& piece, const Factoring& factoring) const {
    if (route_.pass.pieces.size() > 1 || piece.split.size() > 1 ||
        piece.bluestein_length != 0 || piece.action != Action::kForward ||
        piece.length() % 2 == 0 || factoring.size() < 2) {
      return false;
    }
    if (piece.real_step == RealStep::kFold) {
      // It reads some elements twice.
      return !piece.input_edge &&
             factoring.back().method == Method::kButterfly &&
             route_.input_callback == Callback::kNone;
    }
    return input_.encoding.format == Format::kReal && !piece.output_edge &&
           factoring.front().method == Method::kButterfly;
  }

  // Gives the spectrum side of `line` a lowest digit of half the size.
  Reflection AddReflection(bool backward, Line& line) {
    Term& lowest = backward ? line.time.back() : line.frequency.front();
    Digit half = kernel_.digits[lowest.digit];
    Reflection reflection = {.radix = half.size,
                             .length = kernel_.Count(line.digits)};
    half.size = half.size / 2 + 1;
    lowest.digit = NewDigit(half);
    reflection.index =
        backward ? Form(line.time.rbegin(), line.time.rend()) : line.frequency;
    return reflection;
  }

  Untangle AddUntangle(const Piece& piece, const Digit& whole, Digits& tile) {
    const bool backward = piece.real_step == RealStep::kTangle;
    const int64_t half_length = Product(piece.split);
    const int64_t period = half_length / whole.size;
    const Digit spectrum = AxisDigit(piece.axis, half_length + 1);
    Digit pair = whole;
    if (period == 1) {
      pair.size = whole.size / 2 + 1;
    } else {
      Mirror mirror = {
          .period = period,
          .line = loops_.Along(piece.axis,
                               backward && piece.action == Action::kForward
                                   ? &Part::time_weight
                                   : &Part::frequency_weight)};
      Digit pairs =
          kernel_
              .digits[std::ranges::min(mirror.line, {}, &Term::weight).digit];
      pairs.size = period / 2 + 1;
      mirror.pair = NewDigit(pairs);
      mirror.side = NewDigit({.size = 2});
      kernel_.loops = loops_.Besides(mirror.line);
      kernel_.loops.push_back(mirror.pair);
      tile.push_back(mirror.side);
      kernel_.mirror = std::move(mirror);
    }
    return {
        NewDigit(whole),
        NewDigit(spectrum),
        NewDigit(pair),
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
                   rank(DigitFor(piece.PartAt(piece.index)).input_stride));
    }
    const bool by_input = std::ranges::any_of(kernel_.loops, [&](int loop) {
      return rank(kernel_.digits[loop].input_stride) < fastest_piece;
    });
    std::ranges::stable_sort(kernel_.loops, {}, [&](int loop) {
      const Digit& digit = kernel_.digits[loop];
      return rank(by_input ? digit.input_stride : digit.output_stride);
    });
    // The batch is given no strides, which ranks it as the slowest.
    if (!kernel_.loops.empty()) {
      kernel_.digits[kLinesDigit] = kernel_.digits[kernel_.loops.front()];
      kernel_.digits[kLinesDigit].size = 1;
    }
  }

  // Takes the pieces in turn, and those of a round trip back again.
  void WritePieces(const std::vector<Lowered>& pieces, StepWriter& writer) {
    for (const Lowered& piece : pieces) WritePiece(piece, writer);
    if (!route_.pass.spectrum_strides) return;
    WriteProduct(pieces, writer);
    for (auto lowered = pieces.rbegin(); lowered != pieces.rend(); ++lowered) {
      WriteReturn(*lowered, writer);
      Narrow(*lowered, lowered->line.time, writer);
    }
  }

  void WritePiece(const Lowered& lowered, StepWriter& writer) {
    const Line& line = lowered.line;
    const Action action = lowered.piece->action;
    const std::optional<Untangle>& untangle = lowered.untangle;
    const bool tangles = untangle && untangle->backward;
    Widen(lowered,
          tangles                     ? Form{{untangle->spectrum}}
          : action == Action::kReturn ? line.frequency
                                      : line.time,
          writer);
    if (action == Action::kReturn) {
      WriteReturn(lowered, writer);
      return Narrow(lowered, line.time, writer);
    }
    if (tangles) WriteTangle(*untangle, line.time, writer);
    if (action == Action::kConvolve) {
      WriteConvolution(line, LongFilter(*lowered.piece, line), writer);
    } else if (action == Action::kBackward) {
      WriteBackward(line, writer);
    } else {
      WriteForward(line, *lowered.factoring, writer);
    }
    const bool untangles = untangle && !untangle->backward;
    if (untangles) {
      if (!line.digits.empty()) writer.Close({untangle->half, line.frequency});
      writer.AddStep(*untangle);
    }
    if (action != Action::kRoundTrip)
      Narrow(lowered, untangles ? Form{{untangle->spectrum}} : line.frequency,
             writer);
  }

  // Goes from the elements that were loaded to all of `index`.
  static void Widen(const Lowered& lowered, const Form& index,
                    StepWriter& writer) {
    if (const std::optional<int>& digit = lowered.stored[0])
      writer.Open(
          Regrouping<Expand>(*digit, index, lowered.piece->input_edge.value()));
  }

  // Goes from all of `index` to the elements that will be stored.
  static void Narrow(const Lowered& lowered, const Form& index,
                     StepWriter& writer) {
    if (const std::optional<int>& digit = lowered.stored[1])
      writer.Close(Regrouping<Collapse>(*digit, index,
                                        lowered.piece->output_edge.value()));
  }

  template <typename Stage>
  static Stage Regrouping(int digit, const Form& index, const Edge& edge) {
    return {.digit = digit,
            .parts = index,
            .first = edge.range.first,
            .period = edge.wraps ? edge.length : 0};
  }

  static void WriteTangle(Untangle untangle, const Form& index,
                          StepWriter& writer) {
    untangle.backward = true;
    writer.AddStep(untangle);
    if (!index.empty()) writer.Open({untangle.half, index});
  }

  void WriteProduct(const std::vector<Lowered>& pieces,
                    StepWriter& writer) const {
    // The spectrum digit of a mirrored tile is the whole axis, the line's
    // number included.
    FilterProduct product = {
        kernel_.mirror ? loops_.Besides(kernel_.mirror->line) : loops_.digits};
    for (const int digit : writer.tile()) {
      if (digit != kLinesDigit) product.digits.push_back(digit);
    }
    if (pieces.empty() || pieces.front().piece->real_step != RealStep::kFold)
      return writer.Add(std::move(product));
    const Form index = loops_.AxisIndex(pieces.front(), /*in_time=*/false);
    const int64_t length = Product(pieces.front().piece->split);
    product.bound = {index, length / 2 + 1};
    writer.Add(std::move(product));
    writer.Add(Fold{index, length});
  }

  // The transpose of WriteForward(), and of the real step after it.
  void WriteReturn(const Lowered& lowered, StepWriter& writer) {
    const Line& line = lowered.line;
    if (lowered.untangle)
      WriteTangle(*lowered.untangle, line.frequency, writer);
    for (int index = std::ssize(line.digits) - 1; index >= 0; --index) {
      const int digit = line.digits[index];
      const Factor& factor = (*lowered.factoring)[index];
      if (factor.method == Method::kButterfly) writer.Hold(digit);
      Twiddle twiddle = TwiddleAfter(line, index);
      if (!twiddle.rest.empty()) writer.Add(std::move(twiddle));
      if (factor.method == Method::kButterfly) {
        writer.Add(Butterfly{digit});
      } else {
        WritePrime(digit, factor, writer);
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
  void WriteForward(const Line& line, const Factoring& factoring,
                    StepWriter& writer) {
    for (int index = 0; index < std::ssize(line.digits); ++index) {
      const int digit = line.digits[index];
      if (index < std::ssize(factoring) &&
          factoring[index].method != Method::kButterfly) {
        WritePrime(digit, factoring[index], writer);
      } else {
        // The digits differ from `digit` only where a reflection halves one.
        const int before = line.time[index].digit;
        if (before != digit) writer.Open({before, {{digit}}});
        writer.Hold(digit);
        writer.Add(Butterfly{digit});
      }
      Twiddle twiddle = TwiddleAfter(line, index);
      if (!twiddle.rest.empty()) writer.Add(std::move(twiddle));
      const int after = line.frequency[index].digit;
      if (after != digit) writer.Close({after, {{digit}}});
    }
  }

  void WriteBackward(const Line& line, StepWriter& writer) const {
    for (int index = std::ssize(line.digits) - 1; index >= 0; --index) {
      writer.Hold(line.digits[index]);
      Twiddle twiddle = TwiddleAfter(line, index);
      twiddle.backward = true;
      if (!twiddle.rest.empty()) writer.Add(std::move(twiddle));
      writer.Add(Butterfly{line.digits[index], /*backward=*/true});
    }
  }

  void WriteConvolution(const Line& line, Filter filter, StepWriter& writer) {
    WriteForward(line, {}, writer);
    writer.Add(std::move(filter));
    WriteBackward(line, writer);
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

  void WritePrime(int digit, const Factor& factor, StepWriter& writer) {
    const bool rader = factor.method == Method::kRader;
    const Line line =
        NewLine(Digit(kernel_.digits[digit]), factor.radices, /*returns=*/true);
    const Chirp chirp = {line.time, factor.size};
    writer.Open({digit, line.time, rader});
    writer.Hold(line.digits.front());
    if (!rader) writer.Add(chirp);
    WriteConvolution(line, {InReadingOrder(line), factor.size, rader}, writer);
    if (!rader) writer.Add(chirp);
    writer.Close({digit, line.time, rader});
  }

  const Route& route_;
  const Outline& outline_;
  const Layout input_;
  const Layout output_;
  Kernel kernel_;
  Loops loops_;
};

}  // namespace

Kernel Lower(const Route& route, const Outline& outline) {
  return Lowerer(route, outline).Run();
}

}  // namespace morpho::plan
