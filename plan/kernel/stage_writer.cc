module;

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.kernel.stage_writer;

import morpho.plan.tree.factoring;

namespace morpho::plan {
namespace {

class StageWriter {
 public:
  StageWriter(const Route& route, const Loops& loops, Kernel& kernel,
              StepWriter& writer)
      : pass_(route.pass),
        twiddles_first_(route.twiddles_first),
        loops_(loops),
        kernel_(kernel),
        writer_(writer) {}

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
      WriteConvolution(digits, LongSpectrum(*lowered.piece, digits));
    } else if (action == Action::kBackward) {
      WriteBackward(digits);
    } else if (twiddles_first_ && CanFuseTwiddles(lowered)) {
      WriteInTime(digits);
    } else {
      WriteForward(digits, *lowered.factoring);
    }
    const bool untangles = untangle && !untangle->backward;
    if (untangles) {
      if (!digits.order.empty())
        writer_.Close(Collapse{{untangle->half, digits.frequency}});
      writer_.AddStep(*untangle);
    }
    if (action != Action::kRoundTrip)
      Narrow(lowered,
             untangles ? Form{{untangle->spectrum}} : digits.frequency);
  }

  // Goes from the elements that were loaded to all of `index`.
  void Widen(const LoweredPiece& lowered, const Form& index) {
    if (const std::optional<int>& digit = lowered.stored.input)
      writer_.Open(Expand{RegroupingFor(
          *digit, index, lowered.piece->ends.input.edge.value())});
  }

  // Goes from all of `index` to the elements that will be stored.
  void Narrow(const LoweredPiece& lowered, const Form& index) {
    if (const std::optional<int>& digit = lowered.stored.output)
      writer_.Close(Collapse{RegroupingFor(
          *digit, index, lowered.piece->ends.output.edge.value())});
  }

  static Regrouping RegroupingFor(int digit, const Form& index,
                                  const Edge& edge) {
    return {.digit = digit,
            .parts = index,
            .first = edge.range.first,
            .period = edge.wraps ? edge.length : 0};
  }

  void WriteTangle(Untangle untangle, const Form& index) {
    untangle.backward = true;
    writer_.AddStep(untangle);
    if (!index.empty()) writer_.Open(Expand{{untangle.half, index}});
  }

  void WriteProduct(std::span<const LoweredPiece> pieces) {
    // The spectrum digit of a paired tile is the whole axis, the line's
    // number included.
    Digits digits =
        kernel_.pairing ? loops_.Besides(kernel_.pairing->line) : loops_.digits;
    digits.insert(digits.end(), writer_.tile().begin(), writer_.tile().end());
    FilterProduct product = {
        .strides = GiveStrides(kernel_, pass_.spectrum_strides.value(),
                               pass_.given_spectrum_strides,
                               Bytes(kernel_.precision))};
    for (const int digit : digits) {
      const int64_t stride = kernel_.digits[digit].spectrum_stride;
      if (digit != kLinesDigit && stride != 0)
        product.index.push_back({digit, stride / 2});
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

  // The twiddle between digit `index` of `digits` and all that follows it.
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
        if (before != digit) writer_.Open(Expand{{before, {{digit}}}});
        writer_.Hold(digit);
        writer_.Add(Butterfly{digit});
      }
      Twiddle twiddle = TwiddleAfter(digits, index);
      if (!twiddle.rest.empty()) writer_.Add(std::move(twiddle));
      const int after = digits.frequency[index].digit;
      if (after != digit) writer_.Close(Collapse{{after, {{digit}}}});
    }
  }

  static bool CanFuseTwiddles(const LoweredPiece& lowered) {
    const Factoring& factoring = *lowered.factoring;
    // A twist on the way in is cheaper with twiddles that follow.
    const std::optional<Edge>& edge = lowered.piece->ends.input.edge;
    return lowered.digits.later.empty() && !lowered.hermitian_half &&
           (!edge || edge->twist.step == 0) &&
           absl::c_all_of(factoring, [&](const Factor& factor) {
             return factor.method == Method::kButterfly &&
                    (&factor == &factoring.front() ||
                     std::has_single_bit<uint64_t>(factor.size));
           });
  }

  // The same, with each digit twiddled by the frequency of those before it.
  void WriteInTime(const PieceDigits& digits) {
    Form earlier;
    for (const Term& term : digits.frequency) {
      writer_.Hold(term.digit);
      if (!earlier.empty())
        writer_.Add(
            Twiddle{.digit = term.digit,
                    .rest = earlier,
                    .modulus = term.weight * kernel_.digits[term.digit].size,
                    .fuses = true});
      writer_.Add(Butterfly{term.digit});
      earlier.push_back(term);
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

  void WriteConvolution(const PieceDigits& digits, Stage spectrum) {
    assert(!digits.order.empty());
    WriteForward(digits, {});
    writer_.Add(std::move(spectrum));
    WriteBackward(digits);
  }

  // The frequency index of `digits`, in the order of its last step: the
  // threaded digits fastest first, then the held one.
  static Form InReadingOrder(const PieceDigits& digits) {
    Form form = digits.frequency;
    std::reverse(form.begin(), form.end() - 1);
    return form;
  }

  ChirpSpectrum LongSpectrum(const Piece& piece,
                             const PieceDigits& digits) const {
    const int64_t padded = Product(piece.split);
    Form earlier = loops_.Along(piece.axis, &IndexDigit::time_weight);
    for (Term& term : earlier) {
      term.weight = padded / (term.weight * kernel_.digits[term.digit].size);
    }
    return {Scaled(InReadingOrder(digits), padded / piece.length()) + earlier,
            piece.bluestein_length};
  }

  // `digits` in runs whose sizes are coprime, each as a transform of its own.
  std::vector<PieceDigits> CoprimeRuns(const PieceDigits& digits) const {
    std::vector<PieceDigits> runs(1);
    for (const Term& term : digits.time) {
      PieceDigits& run = runs.back();
      run.frequency.push_back({term.digit, kernel_.Count(run.order)});
      run.order.push_back(term.digit);
      run.time = Scaled(run.time, kernel_.digits[term.digit].size) +
                 Form{{term.digit}};
      if (term.weight > 1 &&
          std::gcd(kernel_.Count(run.order), term.weight) == 1)
        runs.emplace_back();
    }
    return runs;
  }

  // The convolution's length n is a product of coprime runs m, and Good-Thomas
  // joins them with no twiddle. With c = n / m, its indices are the sums of
  // c * time and of c * (1 / c mod m) * frequency, modulo n. They cost nothing,
  // as they only order the tables.
  void WriteRader(int digit, PieceDigits digits) {
    const std::vector<PieceDigits> runs = CoprimeRuns(digits);
    const int64_t length = kernel_.Count(digits.order);
    RaderPermutation permutation = {{digit, digits.time}, {}};
    digits.frequency.clear();
    for (const PieceDigits& run : runs) {
      const int64_t size = kernel_.Count(run.order);
      const int64_t others = length / size;
      permutation.exponent = permutation.exponent + Scaled(run.time, others);
      digits.frequency =
          digits.frequency +
          Scaled(run.frequency, others * InverseModulo(others, size));
    }
    writer_.Open(RaderGather{permutation});
    for (const PieceDigits& run : runs) WriteForward(run, {});
    writer_.Add(RaderSpectrum{InReadingOrder(digits), length + 1});
    for (const PieceDigits& run : std::views::reverse(runs)) WriteBackward(run);
    writer_.Close(RaderScatter{permutation});
  }

  void WritePrime(int digit, const Factor& factor) {
    const PieceDigits digits =
        AddPieceDigits(kernel_, Digit(kernel_.digits[digit]), factor.radices,
                       /*returns=*/true);
    if (factor.method == Method::kRader) return WriteRader(digit, digits);
    const Chirp chirp = {digits.time, factor.size};
    writer_.Open(Expand{{digit, digits.time}});
    writer_.Hold(digits.order.front());
    writer_.Add(chirp);
    WriteConvolution(digits,
                     ChirpSpectrum{InReadingOrder(digits), factor.size});
    writer_.Add(chirp);
    writer_.Close(Collapse{{digit, digits.time}});
  }

  const Pass& pass_;
  const bool twiddles_first_;
  const Loops& loops_;
  Kernel& kernel_;
  StepWriter& writer_;
};

}  // namespace

void WriteStages(const Route& route, std::span<const LoweredPiece> pieces,
                 const Loops& loops, Kernel& kernel, StepWriter& writer) {
  StageWriter(route, loops, kernel, writer).WritePieces(pieces);
}

}  // namespace morpho::plan
