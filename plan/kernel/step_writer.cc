module;

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <utility>

#include "absl/algorithm/container.h"

module morpho.plan.kernel.step_writer;

namespace morpho::plan {
namespace {

void Remove(Digits& digits, int digit) {
  digits.erase(std::remove(digits.begin(), digits.end(), digit), digits.end());
}

}  // namespace

StepWriter::StepWriter(Kernel& kernel, Digits tile, int64_t merge_limit)
    : kernel_(kernel), tile_(std::move(tile)), merge_limit_(merge_limit) {}

void StepWriter::Hold(int digit) {
  assert(absl::c_linear_search(tile_, digit));
  if (!closed_) {
    const Step& step = kernel_.steps.back();
    if (absl::c_linear_search(step.held, digit)) return;
    closed_ =
        kernel_.Count(step.held) * kernel_.digits[digit].size > merge_limit_;
  }
  if (closed_) BeginStep();
  Step& step = kernel_.steps.back();
  step.held.push_back(digit);
  Remove(step.threaded, digit);
}

void StepWriter::Add(Stage stage) {
  if (kernel_.steps.empty() || !opening_.empty()) BeginStep();
  kernel_.steps.back().stages.push_back(std::move(stage));
}

void StepWriter::Open(const Stage& stage) {
  const Regrouping& expand = *RegroupingOf(stage, Side::kInput);
  opening_.push_back(stage);
  Replace({expand.digit}, DigitsOf(expand.parts));
  closed_ = true;
}

void StepWriter::Close(const Stage& stage) {
  const Regrouping& collapse = *RegroupingOf(stage, Side::kOutput);
  Add(stage);
  Replace(DigitsOf(collapse.parts), {collapse.digit});
  kernel_.steps.back().stored = tile_;
  closed_ = true;
}

void StepWriter::AddStep(const Untangle& untangle) {
  if (!untangle.joined || !untangle.backward) BeginStep();
  Add(untangle);
  Step& step = kernel_.steps.back();
  std::ranges::replace(step.threaded, untangle.from(), untangle.pair);
  if (kernel_.pairing) Remove(step.threaded, kernel_.pairing->side);
  Replace({untangle.from()}, {untangle.to()});
  step.stored = tile_;
  closed_ = true;
}

void StepWriter::AddCopyStep() {
  BeginStep();
  closed_ = true;
}

Digits StepWriter::Finish() {
  if (kernel_.steps.empty()) AddCopyStep();
  for (Step& step : kernel_.steps) {
    // Neighbouring lanes should touch neighbouring elements: those of the input
    // until a step writes a whole axis in its final order.
    const bool first = &step == &kernel_.steps.front();
    const bool last = &step == &kernel_.steps.back();
    const bool collapses = absl::c_any_of(step.stages, [](const Stage& stage) {
      return RegroupingOf(stage, Side::kOutput) != nullptr;
    });
    const bool by_output = last || (collapses && !first);
    const bool by_spectrum =
        !first && !last && step.Find<FilterProduct>() != nullptr;
    std::ranges::stable_sort(step.threaded, {}, [&](int index) {
      const Digit& digit = kernel_.digits[index];
      const int64_t stride = by_spectrum ? digit.spectrum_stride
                             : by_output ? digit.strides.output
                                         : digit.strides.input;
      return stride == 0 ? std::numeric_limits<int64_t>::max()
                         : std::abs(stride);
    });
  }
  return tile_;
}

void StepWriter::BeginStep() {
  kernel_.steps.push_back({.threaded = tile_,
                           .stages = std::exchange(opening_, {}),
                           .stored = tile_});
  closed_ = false;
}

void StepWriter::Replace(const Digits& removed, const Digits& added) {
  for (const int digit : removed) Remove(tile_, digit);
  tile_.insert(tile_.end(), added.begin(), added.end());
}

}  // namespace morpho::plan
