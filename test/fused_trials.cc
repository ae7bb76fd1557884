module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.test.fused_trials;

import morpho.plan;
import morpho.test.dice;
import morpho.test.random_trials;

namespace morpho::test {
namespace {

using plan::Kind;
using plan::Side;

class Fuser : Dice {
 public:
  explicit Fuser(uint64_t seed)
      : Dice(~seed),
        trial_(RandomTrial(seed)),
        description_(trial_.description) {}

  Trial Make(Family family) && {
    if (family == Family::kConvolution) return Convolution();
    if (family == Family::kTrigonometric) ChooseBases();
    if (family == Family::kPadded || OneIn(3)) Reshape();
    if (family == Family::kTyped || OneIn(4)) Retype();
    if (relaid_) ChooseLayouts();
    int64_t terms = 1;
    for (const int axis : description_.axes)
      terms *= std::min(description_.shape[axis],
                        ShapeOf(description_, Side::kInput)[axis]);
    KeepInRange(terms);
    return std::move(trial_);
  }

 private:
  void MakeReal() {
    description_.kind = Kind::kRealToReal;
    description_.planar.input = description_.planar.output = false;
    relaid_ = true;
  }

  void ChooseBases() {
    MakeReal();
    for (const int axis : description_.axes) {
      description_.bases.push_back(static_cast<plan::Basis>(
          description_.shape[axis] == 1 ? 2 + Below(7) : 1 + Below(8)));
    }
  }

  void Reshape() {
    relaid_ = true;
    for (const Side side : plan::kSides) {
      if (OneIn(3)) continue;
      const bool input = side == Side::kInput;
      std::vector<int64_t> shape = WholeShapeOf(description_, side);
      std::vector<int64_t> first(shape.size());
      for (const int axis : description_.axes) {
        const int64_t length = shape[axis];
        const bool halved = description_.kind != Kind::kComplex &&
                            axis == description_.axes.back() &&
                            !plan::IsReal(description_.kind, side);
        shape[axis] = Pick({length, plan::DivideUp(length, 2),
                            1 + Below(length), 1 + Below(length)});
        if (OneIn(2)) {
          first[axis] = halved || !description_.bases.empty()
                            ? Below(length - shape[axis] + 1)
                            : Below(2 * length - 1) - length + 1;
        } else if (input && OneIn(5)) {
          shape[axis] = length + 1 + Below(3);
        }
      }
      description_.stored_shapes[side] = shape;
      description_.firsts[side] = first;
    }
  }

  void ChooseInputType() {
    description_.input_scalar =
        OneIn(2) ? plan::Scalar::kInt8 : plan::Scalar::kInt16;
    relaid_ = true;
  }

  void Retype() {
    const int64_t features = 1 + Below(7);
    if (features % 2 == 1) ChooseInputType();
    if (features / 2 % 2 == 1 &&
        !plan::IsReal(description_.kind, Side::kOutput)) {
      description_.measure =
          OneIn(2) ? plan::Measure::kMagnitude : plan::Measure::kPower;
      description_.planar.output = false;
      relaid_ = true;
    } else if (features < 4) {
      return;
    }
    const int axis = description_.window_axis =
        description_.axes[Below(std::ssize(description_.axes))];
    description_.window.resize(
        std::min(ShapeOf(description_, Side::kInput)[axis],
                 WholeShapeOf(description_, Side::kInput)[axis]));
    for (double& weight : description_.window)
      weight = static_cast<double>(1 + Below(256)) / 256;
  }

  void ChooseLayouts(const std::vector<int64_t>& input,
                     const std::vector<int64_t>& output) {
    description_.in_place &= input == output && !description_.input_scalar &&
                             description_.measure == plan::Measure::kNone &&
                             (description_.kind == Kind::kComplex ||
                              description_.kind == Kind::kRealToReal);
    description_.strides.input =
        OneIn(3) ? Strides(input) : std::vector<int64_t>();
    description_.strides.output = description_.in_place
                                      ? description_.strides.input
                                  : OneIn(3) ? Strides(output)
                                             : std::vector<int64_t>();
    if (!description_.in_place && !description_.strides.input.empty() &&
        OneIn(3)) {
      // The frames of a spectrogram overlap.
      description_.strides.input[Below(std::ssize(input))] = Below(5);
    }
  }
  void ChooseLayouts() {
    ChooseLayouts(ShapeOf(description_, Side::kInput),
                  ShapeOf(description_, Side::kOutput));
  }

  // Scales a sum of `terms` so that even its square fits half precision.
  void KeepInRange(int64_t terms) {
    trial_.scale /= std::sqrt(static_cast<double>(terms));
    if (description_.input_scalar)
      trial_.scale /=
          description_.input_scalar == plan::Scalar::kInt8 ? 128 : 32768;
  }

  Trial Convolution() {
    if (description_.kind != Kind::kComplex) MakeReal();
    if (OneIn(8)) ChooseInputType();
    std::vector<int>& axes = description_.axes;
    axes.erase(axes.begin(),
               axes.end() - std::min<int64_t>(std::ssize(axes), 3));
    plan::Convolution convolution = {
        .signal = {.shape = description_.shape, .axes = axes},
        .filter_shape = description_.shape,
        .mode = static_cast<plan::Mode>(Pick({0, 1, 2, 3, 4, 4, 4})),
        .correlates = OneIn(3)};
    const bool circular = convolution.mode == plan::Mode::kCircular;
    const bool longer = OneIn(8);
    if (circular && OneIn(4)) convolution.period = description_.shape;
    for (int axis = 0; axis < std::ssize(description_.shape); ++axis) {
      int64_t& length = convolution.filter_shape[axis];
      if (!absl::c_linear_search(axes, axis)) {
        if (OneIn(2)) length = 1;
      } else if (longer && !circular) {
        length += Below(4);
      } else {
        if (!convolution.period.empty())
          length = convolution.period[axis] += Below(length);
        length = Pick({length, 1 + Below(length),
                       1 + Below(std::min<int64_t>(length, 70))});
      }
    }
    if (OneIn(3))
      convolution.filter_strides = Strides(convolution.filter_shape);
    convolution = plan::Complete(convolution).value();
    ChooseLayouts(description_.shape, plan::OutputShape(convolution));
    axes = convolution.signal.axes;
    convolution.signal = description_;

    std::vector<plan::Padding> paddings = plan::BlockPaddings(convolution);
    plan::Padding& whole = paddings.emplace_back();
    int64_t terms = 1;
    for (int axis = 0; axis < std::ssize(description_.shape); ++axis) {
      const std::vector<int64_t> lengths =
          plan::PaddedLengths(convolution, axis);
      whole.lengths.push_back(lengths[Below(std::ssize(lengths))]);
      if (absl::c_linear_search(axes, axis))
        terms *= convolution.filter_shape[axis];
    }
    KeepInRange(terms);
    return Convolving(trial_, convolution,
                      paddings[Below(std::ssize(paddings))]);
  }

  Trial trial_;
  plan::Description& description_;
  // Whether the trial's layouts no longer suit it.
  bool relaid_ = false;
};

}  // namespace

Trial RandomTrial(Family family, uint64_t seed) {
  return Fuser(seed).Make(family);
}

}  // namespace morpho::test
