module;

#include <iostream>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "api/command/flags.h"
#include "base/status_macros.h"
#include "morpho/fft.h"
#include "morpho/header.h"

module morpho.command.verbs;

import morpho.api.text.cases;
import morpho.command.array_verbs;
import morpho.command.cache_verbs;
import morpho.command.calibrate_verb;
import morpho.command.check_verb;
import morpho.command.plan_verb;
import morpho.command.tune;
import morpho.plan;
import morpho.runtime;

namespace morpho::command {
namespace {

using Operands = std::span<const std::string>;

std::vector<std::string_view> With(std::vector<std::string_view> flags,
                                   std::span<const std::string_view> more) {
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

absl::StatusOr<plan::Target> ChosenTarget() {
  const std::string name = absl::GetFlag(FLAGS_target);
  if (!name.empty()) return runtime::NamedTarget(name);
  absl::StatusOr<runtime::Device*> device = runtime::DefaultDevice();
  if (absl::IsUnavailable(device.status())) device = runtime::OpenDevice("sim");
  if (!device.ok()) return device.status();
  return (*device)->target();
}

absl::Status ShowPlan(Operands) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Target target, ChosenTarget());
  return PrintPlan(target);
}

absl::Status Emit(Operands) {
  MORPHO_ASSIGN_OR_RETURN(const plan::Target target, ChosenTarget());
  MORPHO_ASSIGN_OR_RETURN(
      const Problem one,
      api::ParseProblem(absl::GetFlag(FLAGS_kind),
                        absl::GetFlag(FLAGS_precision),
                        absl::GetFlag(FLAGS_lengths), /*batch=*/"1"));
  MORPHO_ASSIGN_OR_RETURN(
      const std::string text,
      EmitHeader({.shape = {one.shape.begin() + 1, one.shape.end()},
                  .precision = one.precision,
                  .domain = one.domain,
                  .target = target.name,
                  .name = absl::GetFlag(FLAGS_name),
                  .natural = absl::GetFlag(FLAGS_natural),
                  .threads = absl::GetFlag(FLAGS_threads),
                  .elements = absl::GetFlag(FLAGS_elements)}));
  return std::cout << text << std::flush
             ? absl::OkStatus()
             : absl::DataLossError("the header could not be written");
}

absl::Status Precompile(Operands operands) {
  MORPHO_ASSIGN_OR_RETURN(const Strategy strategy,
                          api::ParseStrategy(absl::GetFlag(FLAGS_strategy)));
  MORPHO_ASSIGN_OR_RETURN(const plan::Target target, ChosenTarget());
  return PrecompileCases(operands[0], strategy, target);
}

absl::Status Check(Operands operands) {
  if (operands.size() > 1) return Invalid("usage: morpho check [REPORT]");
  return CheckDevice(operands.empty() ? "morpho-check.txt" : operands[0],
                     absl::GetFlag(FLAGS_quick));
}

}  // namespace

std::vector<Verb> Verbs() {
  return {
      {"fft", "IN.npy OUT.npy",
       "transforms an array as NumPy's fftn, ifftn, rfftn and irfftn do, or "
       "SciPy's dctn and dstn",
       2, With({"strategy"}, kFftFlags), Fft},
      {"convolve", "A.npy B.npy OUT.npy",
       "convolves two arrays as SciPy's fftconvolve does", 3,
       With({"strategy"}, kConvolveFlags), Convolve},
      {"plan", "--lengths 256x256|--array 8x256x77|--group 20:1296:4",
       "shows a transform's passes, buffers and launches; needs no GPU", 0,
       With({"kind", "lengths", "strategy", "work_limit", "target", "explain",
             "source", "json", "compile", "devices", "transposed"},
            JobFlags()),
       ShowPlan},
      {"emit",
       "--lengths 1024 --target gfx942 --name Fft",
       "prints a header with a transform for your own kernels; needs no GPU",
       0,
       {"lengths", "kind", "precision", "target", "name", "natural", "threads",
        "elements"},
       Emit},
      {"tune",
       "CASES TUNING",
       "times the best few plans for each case, and adds the fastest to "
       "the file TUNING",
       2,
       {"strategy"},
       [](Operands operands) {
         return Tune(operands[0], operands[1], absl::GetFlag(FLAGS_strategy));
       }},
      {"calibrate",
       "",
       "fits the cost model to the GPU in use, for all later plans on that "
       "card",
       0,
       {"seconds"},
       [](Operands) { return CalibrateDevice(absl::GetFlag(FLAGS_seconds)); }},
      {"precompile",
       "CASES",
       "compiles the plans of a case file into the kernel cache; needs no GPU",
       1,
       {"strategy", "target"},
       Precompile},
      {"cache",
       "list|clear|export FILE|import FILE",
       "shows, empties or moves the kernel cache",
       std::nullopt,
       {},
       ManageCache},
      {"devices",
       "",
       "lists every device with the numbers that the planner uses, and why "
       "others were not found",
       0,
       {},
       [](Operands) { return ListDevices(); }},
      {"check",
       "[REPORT]",
       "runs every family of kernels on the device in use, and writes a "
       "report, by default morpho-check.txt",
       std::nullopt,
       {"quick"},
       Check}};
}

}  // namespace morpho::command
