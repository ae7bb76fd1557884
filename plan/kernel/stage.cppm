// What a thread does to the elements that it holds. In the formulas x is an
// element, and wN is exp(-2 pi i / N).
//
// A new product is a struct here and a member of `ProductStage`. The compiler
// then asks for its count in plan/cost/step_counts.cc and its code in
// codegen/generate/products.cc.

module;

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"

export module morpho.plan.kernel.stage;

export import morpho.plan.kernel.form;
export import morpho.plan.problem;

export namespace morpho::plan {

// A stage for people to read and for the verifier to check: `text`, with each %
// standing for the next of `forms`.
struct Formula {
  std::string text;
  std::vector<Form> forms;
};

// x *= w`modulus` ^ (`digit` * `rest`), or its conjugate if `backward`.
struct Twiddle {
  int digit = 0;
  Form rest;
  int64_t modulus = 1;
  bool backward = false;
  // Whether the next stage is the forward butterfly along `digit`, a power of
  // two, and takes this in.
  bool fuses = false;

  Formula formula() const {
    return {
        absl::StrCat("twiddle by w", modulus, backward ? "^-" : "^", "(% * %)"),
        {{{digit}}, rest}};
  }
};

// x *= exp(-pi i `index`^2 / `length`), Bluestein's chirp.
struct Chirp {
  Form index;
  int64_t length = 1;

  Formula formula() const {
    return {absl::StrCat("chirp of ", length, " at %"), {index}};
  }
};

// x *= element `frequency` of the spectrum of the conjugate chirp of `length`.
// That is stored with the terms of `frequency` fastest first, which is the
// order in which threads read it.
struct ChirpSpectrum {
  Form frequency;
  int64_t length = 1;

  Formula formula() const {
    return {absl::StrCat("spectrum of the chirp of ", length, " at %"),
            {frequency}};
  }
};

// x *= 2 if 0 < 2 * `index` < `length`: RealStep::kWeigh.
struct HermitianWeight {
  Form index;
  int64_t length = 1;
  // Whether the other elements, which must be real, are made so.
  bool clears_imaginary = false;

  Formula formula() const {
    return {absl::StrCat("double if 0 < 2 * % < ", length), {index}};
  }
};

// The size m / `divisor` + `addend`, for a member of a group whose complex
// transform has the length m.
struct OfLength {
  int divisor = 1;
  int addend = 0;
};

// Only elements with `index` below `extent` exist in memory.
struct Guard {
  Form index;
  int64_t extent = 1;
  // If set, `extent` is only a bound on this.
  std::optional<OfLength> own_extent = {};
};

// x = conj(x * element `index` of the caller's spectrum).
struct FilterProduct {
  Form index;
  std::optional<Guard> guard = {};
  GivenStrides strides = {};

  Formula formula() const {
    return {"the filter's spectrum at %, and conjugate", {index}};
  }
};

// A stage that takes each element by itself.
using ProductStage =
    std::variant<Twiddle, Chirp, ChirpSpectrum, HermitianWeight, FilterProduct>;

// A discrete Fourier transform along a held digit.
struct Butterfly {
  int digit = 0;
  bool backward = false;

  Formula formula() const {
    return {backward ? "backward butterfly along %" : "butterfly along %",
            {{{digit}}}};
  }
};

// One index in two sets of digits: `digit` = `parts` - `first`, modulo `period`
// unless that is 0. Where that is no value of `digit`, the element is zero or
// dropped.
struct Regrouping {
  int digit = 0;
  Form parts;
  int64_t first = 0;
  int64_t period = 0;

  Formula Named(std::string_view text) const {
    return {std::string(text), {{{digit}}, parts}};
  }
};

// An Expand opens a step by replacing `digit` with the digits of `parts`, and a
// Collapse closes one by undoing that.
struct Expand : Regrouping {
  Formula formula() const { return Named("expand % into %"); }
};
struct Collapse : Regrouping {
  Formula formula() const { return Named("collapse into % from %"); }
};

// The same two for Rader's algorithm, with `digit` = g^`exponent` on the way in
// and g^-`exponent` on the way out. Between them element zero waits in LDS,
// beside the tile.
struct RaderPermutation : Regrouping {
  // In the digits of `parts`, and in their order.
  Form exponent;
};
struct RaderGather : RaderPermutation {
  Formula formula() const {
    return {"Rader's gather, % = g^%", {{{digit}}, exponent}};
  }
};
struct RaderScatter : RaderPermutation {
  Formula formula() const {
    return {"Rader's scatter, % = g^-%", {{{digit}}, exponent}};
  }
};

// As ChirpSpectrum, for the sequence w`prime` ^ (g^-j). It also adds element
// zero to the convolution, and the convolution's sum to element zero.
struct RaderSpectrum {
  Form frequency;
  int64_t prime = 3;

  Formula formula() const {
    return {absl::StrCat("Rader's spectrum of ", prime, " at %"), {frequency}};
  }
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

  int from() const { return backward ? spectrum : half; }
  int to() const { return backward ? half : spectrum; }
  Formula formula() const {
    return {absl::StrCat(backward ? "tangle" : "untangle", " % into %"),
            {{{from()}}, {{to()}}}};
  }
};

using Stage = std::variant<ProductStage, Butterfly, Expand, Collapse,
                           RaderGather, RaderScatter, RaderSpectrum, Untangle>;

// `stage` as a `Kind`, which may be a kind of product; null if it is another.
template <typename Kind>
const Kind* As(const Stage& stage) {
  if constexpr (std::is_constructible_v<ProductStage, Kind>) {
    return std::get_if<Kind>(std::get_if<ProductStage>(&stage));
  } else {
    return std::get_if<Kind>(&stage);
  }
}

// The regrouping with which `stage` opens its step, for the input, or closes
// it; null if it has none.
inline const Regrouping* RegroupingOf(const Stage& stage, Side side) {
  const auto either = [](const Regrouping* one, const Regrouping* other) {
    return one != nullptr ? one : other;
  };
  return side == Side::kInput
             ? either(As<Expand>(stage), As<RaderGather>(stage))
             : either(As<Collapse>(stage), As<RaderScatter>(stage));
}

// The formula of a stage, or of a product.
template <typename... Kinds>
Formula FormulaOf(const std::variant<Kinds...>& stage) {
  return std::visit(
      [](const auto& kind) {
        if constexpr (std::is_same_v<decltype(kind), const ProductStage&>) {
          return FormulaOf(kind);
        } else {
          return kind.formula();
        }
      },
      stage);
}

}  // namespace morpho::plan
