module;

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "morpho/convolution.h"
#include "morpho/fft.h"
#include "morpho/group.h"

module morpho.command.tune;

import morpho.api.cpp.planning;
import morpho.api.text.cases;
import morpho.api.text.tuning_file;
import morpho.api.translation;
import morpho.command.progress_bar;
import morpho.plan;
import morpho.runtime;

namespace morpho::command {
namespace {

// What becomes one line of the tuning file.
struct Entrant {
  std::string name;
  plan::Problem problem;
  // What its recipe begins with.
  std::string prefix = {};
};

// Of a group, only members with kernels of their own have a choice.
absl::Status AddUnshared(const GroupProblem& problem,
                         const plan::Target& target,
                         std::vector<Entrant>& entrants) {
  MORPHO_ASSIGN_OR_RETURN(plan::Group group, api::GroupOf(problem));
  const assign::GroupPlan plan = assign::AssignGroup(std::move(group), target);
  for (const int index : plan.unshared) {
    const plan::PlacedMember& member = plan.group.members[index];
    entrants.push_back({api::CaseWords({.shape = {member.count, member.length},
                                        .axes = {1},
                                        .precision = problem.precision,
                                        .domain = problem.domain,
                                        .direction = problem.direction,
                                        .in_place = problem.in_place}),
                        member.problem});
  }
  return absl::OkStatus();
}

absl::Status AddEntrants(const api::Case& one, Strategy strategy,
                         const plan::Target& target,
                         std::vector<Entrant>& entrants) {
  if (!one.load_callback.empty() || !one.store_callback.empty())
    return Invalid(
        "a callback cannot be timed without the data that it is given");
  if (one.members) return AddUnshared(*one.members, target, entrants);
  Entrant& entrant = entrants.emplace_back(one.name);
  if (!one.convolution) {
    MORPHO_ASSIGN_OR_RETURN(entrant.problem, api::Canonical(one.problem));
    return absl::OkStatus();
  }
  MORPHO_ASSIGN_OR_RETURN(plan::Convolution convolution,
                          api::ConvolutionOf(*one.convolution));
  MORPHO_ASSIGN_OR_RETURN(
      const api::ConvolutionParts parts,
      api::PartsOf(
          {std::move(convolution), api::StrategyOf({.strategy = strategy})},
          target));
  entrant.problem = parts.signal.problem;
  entrant.prefix = api::PaddingWord(parts.padding) + " ";
  return absl::OkStatus();
}

}  // namespace

absl::Status Tune(const std::string& cases, const std::string& output,
                  const std::string& strategy) {
  MORPHO_ASSIGN_OR_RETURN(const Strategy chosen, api::ParseStrategy(strategy));
  MORPHO_ASSIGN_OR_RETURN(const std::vector<api::Case> lines,
                          api::ReadCases(cases));
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  const plan::Target& target = device->target();
  std::vector<Entrant> all;
  for (const api::Case& one : lines) {
    if (const absl::Status added = AddEntrants(one, chosen, target, all);
        !added.ok())
      return runtime::InFile(one.name, added);
  }
  MORPHO_ASSIGN_OR_RETURN(const std::string text, api::TuningTextSoFar(output));
  // A path that cannot be written fails before the long part.
  runtime::GrowingFile file(output);
  MORPHO_RETURN_IF_ERROR(file.Append(text));
  std::vector<assign::Plan> contenders;
  std::vector<size_t> starts = {0};
  for (const Entrant& one : all) {
    for (assign::Plan& plan : runtime::Contenders(
             one.problem, target, api::StrategyOf({.strategy = chosen}))) {
      contenders.push_back(std::move(plan));
    }
    starts.push_back(contenders.size());
  }
  {
    ProgressBar bar("compiling", std::ssize(contenders));
    runtime::CompileAhead(contenders, *device,
                          [&](int64_t done) { bar.Show(done); });
  }

  ProgressBar bar("timing", std::ssize(all));
  std::string summary;
  for (size_t index = 0; index < all.size(); ++index) {
    bar.Show(static_cast<int64_t>(index));
    const absl::StatusOr<runtime::Winner> winner = runtime::Race(
        *device,
        std::span(contenders)
            .subspan(starts[index], starts[index + 1] - starts[index]));
    if (!winner.ok()) return runtime::InFile(all[index].name, winner.status());
    const std::string times =
        api::TimesComment(winner->seconds, winner->usual_seconds);
    MORPHO_RETURN_IF_ERROR(file.Append(absl::StrCat(
        target.name, " ", all[index].name, " = ", strategy, " ",
        all[index].prefix, absl::StrJoin(assign::RecipeOf(winner->plan), " "),
        "  # ", times)));
    absl::StrAppend(&summary, all[index].name, ": ", times);
  }
  bar.Show(std::ssize(all));
  if (!runtime::IsStream(output)) std::cout << summary;
  return absl::OkStatus();
}

}  // namespace morpho::command
