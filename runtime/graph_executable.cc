module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.graph_executable;

import morpho.runtime.argument_checks;
import morpho.runtime.kernels.graph_kernels;
import morpho.runtime.kernels.launches;
import morpho.runtime.log;

namespace morpho::runtime {
namespace {

using Role = graph::Buffer::Role;

std::string NameOf(const graph::Buffer& buffer) {
  return absl::StrCat(buffer.role == Role::kInput ? "input " : "output ",
                      buffer.number);
}

const graph::Layout& LayoutOf(const graph::Graph& graph,
                              const graph::Buffer& buffer) {
  return (buffer.role == Role::kInput ? graph.inputs
                                      : graph.outputs)[buffer.number]
      .layout;
}

bool Overlap(const Region& one, const Region& other) {
  const auto at = [](const Region& region, int64_t byte) {
    return reinterpret_cast<intptr_t>(region.pointer) + byte;
  };
  return one.end > one.begin && other.end > other.begin &&
         at(one, one.begin) < at(other, other.end) &&
         at(other, other.begin) < at(one, one.end);
}

}  // namespace

GraphExecutable::GraphExecutable(Device& device, graph::Schedule schedule)
    : schedule_(std::move(schedule)), executor_(device, schedule_.work_bytes) {
  for (const std::optional<graph::Place>& place : schedule_.places) {
    if (place)
      work_alignment_ =
          std::max(work_alignment_, 2 * plan::Bytes(place->layout.scalar));
  }
  for (const graph::Pass& pass : schedule_.passes)
    work_alignment_ =
        std::max(work_alignment_, 2 * plan::Bytes(pass.precision));
}

absl::StatusOr<std::unique_ptr<GraphExecutable>> GraphExecutable::Create(
    Device& device, const graph::Graph& graph, const graph::Limits& limits) {
  MORPHO_ASSIGN_OR_RETURN(graph::Schedule schedule,
                          ScheduleFor(graph, device.target(), limits));
  std::unique_ptr<GraphExecutable> executable(
      new GraphExecutable(device, std::move(schedule)));
  MORPHO_RETURN_IF_ERROR(executable->ModulesFor(/*aligned=*/true).status());
  if (Logs(Topic::kPlan)) Log(Topic::kPlan, executable->Describe());
  return executable;
}

absl::StatusOr<std::span<const Loaded>> GraphExecutable::ModulesFor(
    bool aligned) const {
  return executor_.ModulesFor(
      {!aligned}, std::ssize(schedule_.sweeps),
      [&](int sweep) -> absl::StatusOr<Loaded> {
        MORPHO_ASSIGN_OR_RETURN(
            Kernels kernels,
            KernelsOf(schedule_, schedule_.sweeps[sweep], device().target(),
                      aligned, !device().is_simulated()));
        return Load(device(), std::move(kernels));
      });
}

Region GraphExecutable::RegionOf(int buffer,
                                 const GraphArguments& arguments) const {
  const auto& [role, number, begin, end, slot_bytes] =
      schedule_.buffers[buffer];
  return {static_cast<std::byte*>(
              role == Role::kInput ? const_cast<void*>(arguments.inputs[number])
                                   : arguments.outputs[number]),
          begin, end};
}

absl::Status GraphExecutable::Check(const GraphArguments& arguments) const {
  const graph::Graph& graph = schedule_.graph;
  if (arguments.inputs.size() != graph.inputs.size() ||
      arguments.outputs.size() != graph.outputs.size() ||
      std::ssize(arguments.scalars) != graph.scalars)
    return Invalid("the graph has ", graph.inputs.size(), " inputs, ",
                   graph.outputs.size(), " outputs and ", graph.scalars,
                   " scalars, but is given ", arguments.inputs.size(), ", ",
                   arguments.outputs.size(), " and ", arguments.scalars.size());
  const Region work = {static_cast<std::byte*>(arguments.work), 0,
                       arguments.work != nullptr ? schedule_.work_bytes : 0};
  if (work.end > arguments.work_bytes)
    return Invalid("the work buffer has ", arguments.work_bytes,
                   " bytes, but needs ", work.end);
  if (work.end > 0 && !IsAligned(work.pointer, work_alignment_))
    return Invalid("the work buffer is not aligned as a complex number is");
  for (int number = 0;
       number < std::ssize(graph.inputs) + std::ssize(graph.outputs);
       ++number) {
    const graph::Buffer& buffer = schedule_.buffers[number];
    const Region region = RegionOf(number, arguments);
    if (buffer.end == 0) continue;
    if (region.pointer == nullptr) return Invalid(NameOf(buffer), " is null");
    if (!IsAligned(region.pointer, plan::Bytes(LayoutOf(graph, buffer).scalar)))
      return Invalid(NameOf(buffer), " is not aligned as its numbers are");
    if (Overlap(region, work))
      return Invalid(NameOf(buffer), " overlaps the work buffer");
    for (int other = 0; other < number && buffer.role == Role::kOutput;
         ++other) {
      if (Overlap(region, RegionOf(other, arguments)))
        return Invalid(NameOf(buffer), " overlaps ",
                       NameOf(schedule_.buffers[other]));
    }
  }
  return absl::OkStatus();
}

std::string GraphExecutable::Describe() const {
  std::vector<std::string> words;
  const std::span<const Loaded> modules = ModulesFor(/*aligned=*/true).value();
  for (const Loaded& loaded : modules)
    words.insert(words.end(), loaded.words.begin(), loaded.words.end());
  return graph::ToString(schedule_, words);
}

absl::StatusOr<std::string> GraphExecutable::Explain() const {
  std::string text = absl::StrCat("== passes\n", Describe());
  std::vector<codegen::Entry> entries;
  for (const graph::Sweep& sweep : schedule_.sweeps) {
    MORPHO_ASSIGN_OR_RETURN(
        Kernels kernels, KernelsOf(schedule_, sweep, device().target(),
                                   /*aligned=*/true, !device().is_simulated()));
    absl::c_move(kernels.entries, std::back_inserter(entries));
  }
  int passes = 0;
  for (const codegen::Entry& entry : entries) {
    for (const codegen::Program& program : entry.passes)
      absl::StrAppend(&text, "\n== pass ", ++passes, ": IR\n",
                      codegen::ToString(program));
  }
  return absl::StrCat(text, "\n== source\n", codegen::Print(entries));
}

absl::StatusOr<std::span<const Loaded>> GraphExecutable::ModulesFor(
    const GraphArguments& given) const {
  MORPHO_RETURN_IF_ERROR(Check(given));
  bool aligned = true;
  for (int number = 0;
       number < std::ssize(given.inputs) + std::ssize(given.outputs); ++number)
    aligned &= IsAligned(
        RegionOf(number, given).pointer,
        2 * plan::Bytes(
                LayoutOf(schedule_.graph, schedule_.buffers[number]).scalar));
  return ModulesFor(aligned);
}

absl::Status GraphExecutable::Execute(const GraphArguments& given) const {
  MORPHO_ASSIGN_OR_RETURN(const auto modules, ModulesFor(given));
  absl::InlinedVector<const void*, 16> buffers(given.inputs.begin(),
                                               given.inputs.end());
  buffers.insert(buffers.end(), given.outputs.begin(), given.outputs.end());
  buffers.push_back(given.work);
  return executor_.Enqueue(
      modules,
      {.buffers = buffers, .stream = given.stream, .scalars = given.scalars});
}

}  // namespace morpho::runtime
