// A tuning line may name shapes that the planner never tries. Each is refused,
// or gives the right result.

#include <atomic>
#include <cstdint>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "tools/status_matchers.h"

import morpho.plan;
import morpho.plan.tree.factoring;
import morpho.runtime;
import morpho.test.dice;
import morpho.test.random_trials;
import morpho.test.trial;

namespace morpho::test {
namespace {

class Writer : Dice {
 public:
  explicit Writer(uint64_t seed) : Dice(seed) {}

  std::vector<std::string> RecipeLike(const assign::Plan& plan,
                                      const plan::Target& target) {
    std::vector<std::string> recipe = assign::RecipeOf(plan);
    recipe.resize(2);
    const int threads = target.wave_size * static_cast<int>(1 + Below(5));
    for (const assign::PlannedPass& pass : plan.passes) {
      plan::Outline outline = {
          .merge_limit = static_cast<int>(Pick({0, 8, 32})),
          .copies = {OneIn(4), OneIn(4)}};
      for (const plan::Piece& piece : pass.route.pass.pieces)
        outline.factorings.push_back(FactoringOf(piece));
      plan::Kernel kernel = plan::Lower(pass.route, outline);
      kernel.digits[plan::kLinesDigit].size = 1 + Below(OneIn(2) ? 3 : 19);
      kernel.threads = threads;
      kernel.split_exchange = OneIn(3);
      kernel.keeps_factors = OneIn(3);
      recipe.push_back(plan::ShapeWord(kernel));
    }
    return recipe;
  }

 private:
  // Its prime factors in any order, of which some neighbours are joined.
  std::vector<int64_t> Parts(int64_t length) {
    const auto primes = plan::PrimeFactors(length);
    std::vector<int64_t> parts;
    for (const int index : Permutation(std::ssize(primes))) {
      if (parts.empty() || OneIn(3) ||
          parts.back() * primes[index] > plan::kMaxRadix)
        parts.push_back(1);
      parts.back() *= primes[index];
    }
    return parts;
  }

  plan::Factoring FactoringOf(const plan::Piece& piece) {
    plan::Factoring factoring;
    for (const int64_t size : Parts(piece.length())) {
      plan::Factor& factor = factoring.emplace_back(size);
      if (size <= plan::kMaxRadix &&
          (size < 3 || piece.bluestein_length != 0 || !OneIn(5)))
        continue;
      const bool rader = plan::LargestPrimeFactor(size) == size && OneIn(2);
      factor.method = rader ? plan::Method::kRader : plan::Method::kBluestein;
      factor.radices = Parts(
          rader ? size - 1 : plan::CeilingWithOddPartBelow(2 * size - 2, 8));
    }
    return factoring;
  }
};

TEST(TuningLinesTest, AnyThatIsFollowedGivesTheRightResult) {
  constexpr int kTrials = 600;
  std::atomic<int> followed = 0;
  std::vector<Trial> trials;
  for (int seed = 0; seed < kTrials; ++seed) {
    Trial& trial = trials.emplace_back(RandomTrial(seed));
    trial.edit_plan = [&followed, seed, strategy = trial.strategy](
                          assign::Plan& plan, const plan::Target& target) {
      absl::StatusOr<assign::Plan> named =
          assign::Follow(Writer(seed).RecipeLike(plan, target), plan.problem,
                         target, strategy);
      if (!named.ok()) return;
      plan = *std::move(named);
      ++followed;
    };
  }
  ABSL_EXPECT_OK(Check(trials));
  EXPECT_GT(followed, kTrials / 3);
}

}  // namespace
}  // namespace morpho::test
