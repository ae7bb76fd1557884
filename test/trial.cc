module;

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.test.trial;

import morpho.runtime.sim.scalars;
import morpho.runtime.sim.sim_device;
import morpho.test.arena;
import morpho.test.fused_reference;
import morpho.test.replay;

namespace morpho::test {
namespace {

constexpr std::string_view kScalarNames[] = {"f16", "bf16", "f32",
                                             "f64", "int8", "int16"};
constexpr int kMostReported = 12;

std::string FusedWords(const Trial& trial) {
  const plan::Description& description = trial.description;
  if (!plan::IsFused(description)) return "";
  const auto number = [](std::string* out, auto value) {
    absl::StrAppend(out, static_cast<int64_t>(value));
  };
  std::string words = absl::StrFormat(
      " holding %s %s from (%s) and %s from (%s), bases (%s), window of %d on "
      "%d, measure %d",
      kScalarNames[static_cast<int>(
          description.input_scalar.value_or(description.scalar))],
      absl::StrJoin(description.stored_shapes.input, "x"),
      absl::StrJoin(description.firsts.input, ","),
      absl::StrJoin(description.stored_shapes.output, "x"),
      absl::StrJoin(description.firsts.output, ","),
      absl::StrJoin(description.bases, ",", number), description.window.size(),
      description.window_axis, static_cast<int>(description.measure));
  if (!trial.filtering) return words;
  const plan::Convolution& convolution = trial.filtering->convolution;
  return absl::StrFormat("%s, %s with %s in mode %d, hop %d", words,
                         convolution.correlates ? "correlated" : "convolved",
                         absl::StrJoin(convolution.filter_shape, "x"),
                         static_cast<int>(convolution.mode), description.hop);
}

std::string ToString(const Trial& trial) {
  constexpr std::string_view kKinds[] = {"c2c", "r2c", "c2r", "r2r"};
  const plan::Description& description = trial.description;
  const auto when = [](bool condition, std::string_view text) {
    return condition ? text : "";
  };
  return absl::StrCat(
      kKinds[static_cast<int>(description.kind)], " ",
      kScalarNames[static_cast<int>(description.scalar)], " ",
      absl::StrJoin(description.shape, "x"), " axes (",
      absl::StrJoin(description.axes, ","), ") strides (",
      absl::StrJoin(description.strides.input, ","), ")",
      when(description.planar.input, " planar"), " to (",
      absl::StrJoin(description.strides.output, ","), ")",
      when(description.planar.output, " planar"),
      when(description.in_place, " in place"),
      when(description.may_destroy_input, " destroying"), FusedWords(trial),
      when(trial.backward, " backward"), when(trial.misaligned, " misaligned"),
      " strategy ", static_cast<int>(trial.strategy), " on ", trial.target.name,
      " with LDS ", trial.target.group_lds_bytes, " and cache ",
      trial.target.cache_bytes);
}

std::vector<Number> RandomInput(const plan::Description& description) {
  const int64_t count = plan::Product(ShapeOf(description, plan::Side::kInput));
  const double most = description.input_scalar == plan::Scalar::kInt8    ? 127
                      : description.input_scalar == plan::Scalar::kInt16 ? 32767
                                                                         : 1;
  std::mt19937_64 random(count + std::ssize(description.spectrum_shape));
  std::uniform_real_distribution<double> uniform(-most, most);
  std::vector<Number> values(count);
  for (Number& value : values) value = Number{uniform(random), uniform(random)};
  return values;
}

absl::StatusOr<assign::Plan> PlanOf(const Trial& trial) {
  plan::Target target = trial.target;
  if (Gpu() != nullptr) {
    target = Gpu()->target();
    target.group_lds_bytes =
        std::min(target.group_lds_bytes, trial.target.group_lds_bytes);
    if (trial.target.cache_bytes < target.cache_bytes) {
      target.cache_bytes = trial.target.cache_bytes;
      target.relays &= trial.target.relays;
      target.packs_singles |= trial.target.packs_singles;
      target.widens |= trial.target.widens;
    }
  }
  MORPHO_ASSIGN_OR_RETURN(const plan::Problem problem,
                          plan::MakeProblem(trial.description));
  MORPHO_ASSIGN_OR_RETURN(assign::Plan plan,
                          assign::Assign(problem, target, trial.strategy));
  if (trial.edit_plan) trial.edit_plan(plan, target);
  return plan;
}

// The trial that makes the spectrum of a convolution.
Trial FilterTrial(const Trial& trial) {
  return {.description = trial.filtering.value().transforms.filter,
          .strategy = trial.strategy,
          .misaligned = trial.misaligned,
          .target = trial.target,
          .edit_plan = trial.edit_plan,
          .observer = trial.observer};
}

// Only saves time: what fails here fails again in its trial.
void CompileAhead(const std::vector<Trial>& trials) {
  std::vector<assign::Plan> plans;
  for (const Trial& trial : trials) {
    absl::StatusOr<assign::Plan> plan = PlanOf(trial);
    // Both directions of a transform have the same kernels.
    const bool known =
        plan.ok() && !trial.edit_plan && trial.backward &&
        std::ranges::count(plans, plan->problem, &assign::Plan::problem) > 0;
    if (plan.ok() && !known) plans.push_back(*std::move(plan));
    if (!trial.filtering) continue;
    plan = PlanOf(FilterTrial(trial));
    if (plan.ok()) plans.push_back(*std::move(plan));
  }
  runtime::CompileAhead(plans, *Gpu());
}

// What the two halves of a convolution are given besides their arrays.
struct Extras {
  bool conjugates_input = false;
  std::vector<Number> spectrum = {};
};

absl::StatusOr<runtime::Memory> Upload(runtime::Device& device,
                                       plan::Scalar scalar,
                                       const std::vector<Number>& values) {
  const int size = plan::Bytes(scalar);
  std::vector<std::byte> bytes(2 * size * values.size());
  for (size_t index = 0; index < 2 * values.size(); ++index) {
    const Number& value = values[index / 2];
    runtime::Encode(
        scalar,
        static_cast<double>(index % 2 == 0 ? value.real() : value.imag()),
        &bytes[index * size]);
  }
  MORPHO_ASSIGN_OR_RETURN(runtime::Memory memory,
                          device.Allocate(std::ssize(bytes)));
  MORPHO_RETURN_IF_ERROR(
      device.Upload(memory.get(), bytes.data(), std::ssize(bytes)));
  return memory;
}

absl::Status Execute(runtime::Device& device, assign::Plan plan,
                     const Trial& trial, const Extras& extras, Arena& arena,
                     Replay& replay) {
  MORPHO_ASSIGN_OR_RETURN(const auto executable,
                          runtime::Executable::Create(device, std::move(plan)));
  std::vector<std::byte> bytes = arena.bytes();
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory memory,
                          device.Allocate(std::ssize(bytes)));
  MORPHO_RETURN_IF_ERROR(
      device.Upload(memory.get(), bytes.data(), std::ssize(bytes)));
  runtime::Arguments arguments = arena.ArgumentsAt(memory.get());
  arguments.backward = trial.backward;
  arguments.scale =
      trial.scale * (trial.filtering ? trial.filtering->transforms.scale : 1);
  arguments.conjugates_input = extras.conjugates_input;
  runtime::Memory spectrum;
  if (!extras.spectrum.empty()) {
    MORPHO_ASSIGN_OR_RETURN(
        spectrum, Upload(device, plan::Arithmetic(trial.description.scalar),
                         extras.spectrum));
    arguments.input.resize(3);
    arguments.input[trial.description.planar.input ? 2 : 1] = spectrum.get();
  }
  if (Gpu() == nullptr)
    replay.Begin(memory.get(), arena.rights(),
                 executable->plan().sweeps.size() == 1);
  MORPHO_RETURN_IF_ERROR(executable->Execute(arguments));
  MORPHO_RETURN_IF_ERROR(replay.status());
  MORPHO_RETURN_IF_ERROR(device.Synchronize(nullptr));
  MORPHO_RETURN_IF_ERROR(
      device.Download(bytes.data(), memory.get(), std::ssize(bytes)));
  return arena.Update(std::move(bytes));
}

// What a transform was given, and what it gave.
struct Arrays {
  std::vector<Number> input;
  std::vector<Number> output = {};
};

absl::StatusOr<Arrays> RunOnce(const Trial& trial, const Extras& extras) {
  Replay replay;
  const std::unique_ptr<runtime::Device> simulator =
      runtime::MakeSimulator(trial.target, [&](const runtime::Access& access) {
        replay.Observe(access);
        if (trial.observer) trial.observer(access);
      });
  runtime::Device& device = Gpu() != nullptr ? *Gpu() : *simulator;
  MORPHO_ASSIGN_OR_RETURN(const assign::Plan plan, PlanOf(trial));

  Arena arena(trial.description, plan.work_bytes(), trial.misaligned);
  std::vector<Number> input = RandomInput(trial.description);
  if (trial.edit_input) trial.edit_input(input);
  arena.WriteInput(input);
  // Reading it back takes in rounding, and elements that share an address.
  Arrays arrays = {arena.Read(plan::Side::kInput)};
  const absl::Status status =
      Execute(device, plan, trial, extras, arena, replay);
  if (!status.ok())
    return runtime::InFile(absl::StrJoin(assign::RecipeOf(plan), " "), status);
  arrays.output = arena.Read(plan::Side::kOutput);
  return arrays;
}

}  // namespace

double Outcome::error() const {
  long double wrong = 0;
  long double all = 0;
  for (size_t index = 0; index < expected.size(); ++index) {
    wrong += std::norm(actual[index] - expected[index]);
    all += std::norm(expected[index]);
  }
  return wrong == 0
             ? 0
             : static_cast<double>(std::sqrt(
                   wrong / std::max(all, mean_square * expected.size())));
}

runtime::Device* Gpu() {
  const char* name = std::getenv(runtime::kDeviceVariable);
  if (name == nullptr || std::string_view(name).starts_with("sim"))
    return nullptr;
  return runtime::DefaultDevice().value();
}

Trial Convolving(Trial trial, const plan::Convolution& convolution,
                 const plan::Padding& padding) {
  trial.description =
      trial.filtering
          .emplace(convolution, plan::TransformsOf(convolution, padding))
          .transforms.signal;
  trial.backward = false;
  return trial;
}

absl::StatusOr<Outcome> Run(const Trial& trial) {
  if (!trial.filtering) {
    MORPHO_ASSIGN_OR_RETURN(Arrays arrays, RunOnce(trial, {}));
    Expected expected = Transformed(trial.description, trial.backward,
                                    trial.scale, arrays.input);
    return Outcome{std::move(arrays.output), std::move(expected.values),
                   expected.mean_square};
  }
  const plan::Convolution& convolution = trial.filtering->convolution;
  MORPHO_ASSIGN_OR_RETURN(
      Arrays filter, RunOnce(FilterTrial(trial),
                             {.conjugates_input = convolution.correlates}));
  MORPHO_ASSIGN_OR_RETURN(
      Arrays signal, RunOnce(trial, {.spectrum = std::move(filter.output)}));
  // The filter's transform sees it from its far end.
  if (convolution.correlates)
    filter.input = Flipped(filter.input, convolution.filter_shape,
                           convolution.signal.axes);
  Expected expected =
      Convolved(convolution, trial.scale, signal.input, filter.input);
  return Outcome{std::move(signal.output), std::move(expected.values),
                 expected.mean_square};
}

double ErrorBound(const plan::Description& description) {
  const bool plain = description.kind == plan::Kind::kComplex &&
                     std::ranges::all_of(description.shape, [](int64_t length) {
                       return plan::LargestPrimeFactor(length) <= 31;
                     });
  const double factor = plan::IsFused(description) ? 2 : 1;
  switch (description.scalar) {
    // One rounding of the output.
    case plan::Scalar::kHalf:
      return factor * 0x1p-11;
    case plan::Scalar::kBFloat16:
      return factor * 0x1p-8;
    case plan::Scalar::kSingle:
      return factor * (plain ? 4e-7 : 5e-7);
    default:
      return factor * (plain ? 1e-15 : 1.5e-15);
  }
}

absl::Status Check(const std::vector<Trial>& trials) {
  if (Gpu() != nullptr) CompileAhead(trials);
  std::mutex mutex;
  std::string report;
  int failures = 0;
  std::map<plan::Scalar, std::pair<double, const Trial*>> worst;
  ParallelFor(std::ssize(trials), [&](int64_t index) {
    const Trial& trial = trials[index];
    const absl::StatusOr<Outcome> outcome = Run(trial);
    const double error = outcome.ok() ? outcome->error() : NAN;
    const std::scoped_lock lock(mutex);
    if (error <= ErrorBound(trial.description)) {
      auto& entry = worst[trial.description.scalar];
      entry = std::max(entry, {error, &trial});
    } else if (++failures <= kMostReported) {
      absl::StrAppend(&report, "\n", ToString(trial), ": ",
                      outcome.ok() ? absl::StrCat("error ", error)
                                   : outcome.status().message());
    }
  });
  for (const auto& [scalar, entry] : worst) {
    absl::PrintF("of %d trials, the largest error in %s is %.2e: %s\n",
                 trials.size(), kScalarNames[static_cast<int>(scalar)],
                 entry.first, ToString(*entry.second));
  }
  if (trials.empty()) return absl::InternalError("there are no trials");
  if (failures == 0) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat(failures, " of ", trials.size(), " trials failed:", report));
}

}  // namespace morpho::test
