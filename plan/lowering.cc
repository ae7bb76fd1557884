module;

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

module morpho.plan.lowering;

import morpho.plan.integers;
import morpho.plan.problem;
import morpho.plan.step_writer;
import morpho.plan.tree;

namespace morpho::plan {
namespace {

Form Scaled(Form form, int64_t factor) {
  for (Term& term : form) term.weight *= factor;
  return form;
}

Form operator+(Form left, const Form& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

// The digits of one transform, in the order in which they are transformed.
struct Line {
  Digits digits;
  // Its index before and after.
  Form time;
  Form frequency;
  // The index, and its range, of what later passes transform on this axis.
  Form later;
  int64_t later_count = 1;
};

// A piece with its digits.
struct Lowered {
  const Piece* piece = nullptr;
  const Factoring* factoring = nullptr;
  Line line;
  // Set if the piece has a half-length real step.
  std::optional<Untangle> untangle = {};
  // Set if the piece is real and odd, and skips the conjugate half of its work.
  std::optional<Reflection> reflection = {};
};

class Lowerer {
 public:
  Lowerer(const Route& route, const Outline& outline)
      : route_(route), outline_(outline) {}

  Kernel Run() && {
    kernel_.precision = Arithmetic(route_.input.encoding.scalar);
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
    for (const Lowered& piece : pieces) WritePiece(piece, writer);
    if (outline_.copy_out) writer.AddCopyStep();
    kernel_.output.digits = writer.Finish();

    FinishAccess(Side::kInput, pieces);
    FinishAccess(Side::kOutput, pieces);
    return std::move(kernel_);
  }

 private:
  int NewDigit(const Digit& digit) {
    kernel_.digits.push_back(digit);
    return static_cast<int>(kernel_.digits.size()) - 1;
  }

  Digit DigitFor(const Part& part) const {
    return {part.size, StrideOf(route_.pass, route_.input, Side::kInput, part),
            StrideOf(route_.pass, route_.output, Side::kOutput, part)};
  }

  void AddLoops() {
    for (const Part& part : route_.pass.loops) {
      part_digits_.push_back(NewDigit(DigitFor(part)));
    }
    kernel_.loops = part_digits_;
  }

  // The loops on `axis` that `keep` accepts, each weighted by `weight`.
  template <typename Keep>
  Form LoopsOf(int axis, int64_t Part::* weight, Keep keep) const {
    Form form;
    for (int index = 0; index < std::ssize(part_digits_); ++index) {
      const Part& part = route_.pass.loops[index];
      if (part.dimension == axis && keep(part)) {
        form.push_back({part_digits_[index], part.*weight});
      }
    }
    return form;
  }

  Form LoopsOf(int axis, int64_t Part::* weight) const {
    return LoopsOf(axis, weight, [](const Part&) { return true; });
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
           whole.output_stride * (returns ? time_weight : frequency_weight)});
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
    Lowered lowered = {&piece, &factoring,
                       NewLine(whole, sizes, piece.bluestein_length != 0)};
    Line& line = lowered.line;
    line.later_count = part.time_weight;
    line.later = LoopsOf(piece.axis, &Part::time_weight, [&](const Part& loop) {
      return loop.time_weight < part.time_weight;
    });
    // Between the passes of a convolution, a piece is in frequency order.
    for (const Term& term : line.frequency) {
      Digit& digit = kernel_.digits[term.digit];
      if (piece.action == Action::kForward) {
        digit.output_stride = whole.output_stride * term.weight;
      } else if (piece.action == Action::kBackward) {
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
    tile.insert(tile.end(), loaded.begin(), loaded.end());
    return lowered;
  }

  // With another axis in the tile, a conjugate would lie on another line.
  bool Reflects(const Piece& piece, const Factoring& factoring) const {
    if (route_.pass.pieces.size() > 1 || piece.split.size() > 1 ||
        piece.bluestein_length != 0 || piece.length() % 2 == 0 ||
        factoring.size() < 2) {
      return false;
    }
    if (piece.real_step == RealStep::kFold) {
      // It reads some elements twice.
      return factoring.back().method == Method::kButterfly &&
             route_.input_callback == Callback::kNone;
    }
    return route_.input.encoding.format == Format::kReal &&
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
    const Digit spectrum = {half_length + 1, route_.input.strides[piece.axis],
                            route_.output.strides[piece.axis]};
    Digit pair = whole;
    if (period == 1) {
      pair.size = whole.size / 2 + 1;
    } else {
      Mirror mirror = {
          .period = period,
          .line = LoopsOf(piece.axis, backward ? &Part::time_weight
                                               : &Part::frequency_weight)};
      Digit pairs =
          kernel_
              .digits[std::ranges::min(mirror.line, {}, &Term::weight).digit];
      pairs.size = period / 2 + 1;
      mirror.pair = NewDigit(pairs);
      mirror.side = NewDigit({.size = 2});
      kernel_.loops = LoopsBesides(mirror.line);
      kernel_.loops.push_back(mirror.pair);
      tile.push_back(mirror.side);
      kernel_.mirror = std::move(mirror);
    }
    return {NewDigit(whole), NewDigit(spectrum), NewDigit(pair),
            2 * half_length, backward};
  }

  Digits LoopsBesides(const Form& form) const {
    Digits loops;
    for (const int digit : part_digits_) {
      if (std::ranges::count(form, digit, &Term::digit) == 0) {
        loops.push_back(digit);
      }
    }
    return loops;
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

  void WritePiece(const Lowered& lowered, StepWriter& writer) {
    const Line& line = lowered.line;
    const std::optional<Untangle>& untangle = lowered.untangle;
    if (untangle && untangle->backward) {
      writer.AddStep(*untangle);
      if (!line.digits.empty()) writer.Open({untangle->half, line.time});
    }
    switch (lowered.piece->action) {
      case Action::kForward:
        WriteForward(line, *lowered.factoring, writer);
        break;
      case Action::kConvolve:
        WriteConvolution(line, LongFilter(*lowered.piece, line), writer);
        break;
      case Action::kBackward:
        WriteBackward(line, writer);
        break;
    }
    if (untangle && !untangle->backward) {
      if (!line.digits.empty()) writer.Close({untangle->half, line.frequency});
      writer.AddStep(*untangle);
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
    Form earlier = LoopsOf(piece.axis, &Part::time_weight);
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

  void FinishAccess(Side side, const std::vector<Lowered>& pieces) {
    const bool input = side == Side::kInput;
    Access& access = input ? kernel_.input : kernel_.output;
    const Layout& layout = input ? route_.input : route_.output;
    access.encoding = layout.encoding;
    access.scaled = input ? route_.first : route_.last;
    access.streaming = input ? route_.cached_output && !route_.cached_input
                             : route_.cached_input && !route_.cached_output;
    access.paired =
        layout.encoding.format == Format::kInterleaved &&
        layout.encoding.imaginary_offset == 1 && layout.distance % 2 == 0 &&
        std::ranges::all_of(layout.strides,
                            [](int64_t stride) { return stride % 2 == 0; });

    access.callback = input ? route_.input_callback : route_.output_callback;
    if (access.callback != Callback::kNone && layout.encoding.real_pair)
      access.paired = false;

    Digits loops = part_digits_;
    for (const Lowered& lowered : pieces) {
      if (!lowered.untangle || lowered.untangle->backward != input) {
        AddEdge(input, lowered, access);
      } else if (kernel_.mirror) {
        // The spectrum digit is the whole axis, the line's number included.
        loops = LoopsBesides(kernel_.mirror->line);
      }
    }
    access.digits.insert(access.digits.end(), loops.begin(), loops.end());
    // In place, a row of reals has up to two more than its length.
    if (part_digits_.empty() && layout.distance > 0 &&
        layout.distance <= 2 * kernel_.Count(access.digits) + 2) {
      access.distance = layout.distance;
    }
  }

  // Adds what happens where a whole axis enters or leaves a chain of passes.
  void AddEdge(bool input, const Lowered& lowered, Access& access) const {
    const Piece& piece = *lowered.piece;
    const int64_t extent = input ? piece.input_extent : piece.output_extent;
    if (extent == 0) return;
    if (lowered.reflection && extent < piece.length()) {
      const Reflection& reflection = *lowered.reflection;
      access.reflection = reflection;
      if (input) {
        access.stages.emplace_back(
            Fold{{reflection.index.front()}, reflection.radix});
      }
      return;
    }
    const bool in_time = input || piece.bluestein_length != 0;
    const auto weight = in_time ? &Part::time_weight : &Part::frequency_weight;
    const Form index =
        Scaled(in_time ? lowered.line.time : lowered.line.frequency,
               piece.PartAt(piece.index).*weight) +
        LoopsOf(piece.axis, weight);
    const int64_t length = piece.bluestein_length != 0 ? piece.bluestein_length
                                                       : Product(piece.split);
    if (extent < Product(piece.split)) access.bounds.push_back({index, extent});
    if (input && piece.real_step == RealStep::kFold) {
      // Until every other axis is transformed, no element has to be real.
      access.stages.emplace_back(
          Fold{index, length, route_.pass.pieces.size() == 1});
    }
    if (piece.bluestein_length != 0) {
      access.stages.emplace_back(Chirp{index, length});
    }
  }

  const Route& route_;
  const Outline& outline_;
  Kernel kernel_;
  // The digit of each of the pass's loops.
  Digits part_digits_;
};

}  // namespace

Kernel Lower(const Route& route, const Outline& outline) {
  return Lowerer(route, outline).Run();
}

}  // namespace morpho::plan
