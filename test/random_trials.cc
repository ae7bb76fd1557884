module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <random>
#include <span>
#include <string_view>
#include <vector>

module morpho.test.random_trials;

import morpho.plan;
import morpho.runtime;
import morpho.test.dice;

namespace morpho::test {
namespace {

using plan::Kind;
using plan::Side;

class Maker : Dice {
 public:
  explicit Maker(uint64_t seed) : Dice(seed) {}

  Trial Make() {
    Trial trial = {.backward = OneIn(2),
                   .strategy = static_cast<assign::Strategy>(Below(3)),
                   .misaligned = OneIn(6),
                   .target = MakeTarget()};
    plan::Description& description = trial.description;
    description.kind = static_cast<Kind>(Below(3));
    description.scalar =
        static_cast<plan::Scalar>(Pick({0, 1, 2, 2, 2, 2, 3, 3, 3}));
    description.in_place = OneIn(3);
    description.may_destroy_input = OneIn(5);
    MakeShape(description);
    MakeLayouts(description);
    if (OneIn(3)) trial.scale = OneIn(2) ? -0.37 : 3;
    if (OneIn(2)) trial.edit_plan = OtherPlan(Bits(), trial.strategy);
    return trial;
  }

 private:
  plan::Target MakeTarget() {
    // The chips that were added after seeds had been recorded repeat others'
    // numbers, and would give every seed another problem.
    constexpr std::string_view kLater[] = {"gfx1154", "gfx1170", "gfx1171",
                                           "gfx1172", "gfx1251", "gfx1310"};
    std::vector<plan::Target> targets;
    std::ranges::copy_if(plan::KnownTargets(), std::back_inserter(targets),
                         [&](const plan::Target& each) {
                           return std::ranges::count(kLater, each.name) == 0;
                         });
    plan::Target target = targets[Below(std::ssize(targets))];
    if (OneIn(2))
      target.group_lds_bytes = static_cast<int>(Pick({2, 4, 8, 16}) << 10);
    // Few units make even a small array worth a plan for throughput.
    if (OneIn(2)) target.units = 1;
    if (OneIn(2)) {
      target.cache_bytes = Pick({8, 32, 128, 512}) << 10;
      target.relays = OneIn(2);
    }
    if (OneIn(8)) target.max_launch_groups = 3;
    return target;
  }

  void MakeShape(plan::Description& description) {
    const int rank = static_cast<int>(Pick({1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 8}));
    double room = std::exp2(static_cast<double>(4 + Below(12)));
    for (int left = rank; left > 0; --left) {
      const double share =
          left == 1
              ? 1
              : std::min(1.0, static_cast<double>(1 + Below(8)) / (4.0 * left));
      const int64_t length = Length(std::llround(std::pow(room, share)) + 1);
      description.shape.push_back(length);
      room = std::max(1.0, room / static_cast<double>(length));
    }
    std::vector<int>& axes = description.axes;
    axes = Permutation(rank);
    if (OneIn(2)) std::ranges::sort(axes);
    axes.erase(axes.begin(), axes.begin() + Below(rank));
  }

  void MakeLayouts(plan::Description& description) {
    const bool real = description.kind != Kind::kComplex;
    const int halved = description.axes.back();
    if (!description.in_place) {
      description.planar.input =
          description.kind != Kind::kRealToComplex && OneIn(4);
      description.planar.output =
          description.kind != Kind::kComplexToReal && OneIn(4);
      if (OneIn(2))
        description.strides.input = Strides(ShapeOf(description, Side::kInput));
      if (OneIn(2))
        description.strides.output =
            Strides(ShapeOf(description, Side::kOutput));
      if (!description.strides.input.empty() && OneIn(4)) {
        // Sliding windows, or one line for many.
        description.strides.input[Below(std::ssize(description.shape))] =
            Below(3);
      }
    } else if (!real) {
      description.planar.input = description.planar.output = OneIn(4);
      if (OneIn(2))
        description.strides.input = description.strides.output =
            Strides(description.shape);
    } else if (halved + 1 != std::ssize(description.shape) || OneIn(2)) {
      const bool forward = description.kind == Kind::kRealToComplex;
      std::vector<int64_t> strides = Strides(
          ShapeOf(description, forward ? Side::kOutput : Side::kInput), halved);
      (forward ? description.strides.output : description.strides.input) =
          strides;
      for (int64_t& stride : strides) stride *= 2;
      strides[halved] = 1;
      (forward ? description.strides.input : description.strides.output) =
          strides;
    }
  }

  // Every plan must be right, not only the one that the cost model likes.
  static decltype(Trial::edit_plan) OtherPlan(uint64_t seed,
                                              assign::Strategy strategy) {
    return [=](assign::Plan& plan, const plan::Target& target) {
      std::mt19937_64 random(seed);
      const std::vector<assign::Plan> others =
          assign::Plans(plan.problem, target, strategy, /*slack=*/2);
      plan = others[random() % others.size()];
      assign::Shaping shaping;
      for (const assign::KernelPasses& kernel : assign::KernelsOf(plan)) {
        const std::vector<plan::JointShape> shapes =
            assign::JointShapesFor(plan, kernel, target, 200);
        shaping.kernels.push_back(shapes[random() % shapes.size()]);
      }
      plan = assign::Shaped(plan, shaping, target);
      for (assign::PlannedPass& pass : plan.passes) {
        pass.kernel.wide = random() % 4 == 0;
      }
    };
  }
};

}  // namespace

Trial RandomTrial(uint64_t seed) { return Maker(seed).Make(); }

}  // namespace morpho::test
