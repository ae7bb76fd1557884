module;

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.runtime.graph_executable;

import morpho.base.parallel;
import morpho.codegen;
import morpho.runtime.argument_checks;
import morpho.twiddle;

namespace morpho::runtime {
namespace {

using Role = graph::Buffer::Role;

std::string NameOf(const graph::Buffer& buffer) {
  return buffer.role == Role::kTemporary
             ? "the work buffer"
             : absl::StrCat(buffer.role == Role::kInput ? "input " : "output ",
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
    : device_(device),
      schedule_(std::move(schedule)),
      work_(device, schedule_.work_bytes) {
  for (const std::optional<graph::Place>& home : schedule_.homes) {
    if (home)
      work_alignment_ =
          std::max(work_alignment_, 2 * plan::Bytes(home->layout.scalar));
  }
  for (const graph::Pass& pass : schedule_.passes)
    work_alignment_ =
        std::max(work_alignment_, 2 * plan::Bytes(pass.precision));
}

absl::StatusOr<std::unique_ptr<GraphExecutable>> GraphExecutable::Create(
    Device& device, const graph::Graph& graph) {
  MORPHO_ASSIGN_OR_RETURN(graph::Schedule schedule,
                          ScheduleFor(graph, device.target()));
  std::unique_ptr<GraphExecutable> executable(
      new GraphExecutable(device, std::move(schedule)));
  for (const graph::Sweep& sweep : executable->schedule_.sweeps) {
    const graph::Pass& pass = executable->schedule_.passes[sweep.first_pass];
    std::unique_ptr<Executable>& plan = executable->plans_.emplace_back();
    if (!pass.plain) continue;
    MORPHO_ASSIGN_OR_RETURN(plan, Executable::Create(device, *pass.plain));
  }
  MORPHO_RETURN_IF_ERROR(executable->KernelsFor(/*aligned=*/true).status());
  return executable;
}

absl::StatusOr<GraphExecutable::Kernel> GraphExecutable::Load(
    const graph::Sweep& sweep, bool aligned) const {
  if (schedule_.passes[sweep.first_pass].plain) return Kernel();
  MORPHO_ASSIGN_OR_RETURN(ChosenKernel chosen,
                          ChooseKernel(schedule_, sweep, device_.target(),
                                       aligned, device_.kind() != "sim"));
  Kernel kernel = {std::move(chosen.passes), chosen.entry.threads()};
  for (const codegen::Program& program : chosen.entry.passes) {
    std::vector<int>& buffers = kernel.buffers.emplace_back();
    for (const twiddle::Table& table : program.tables)
      buffers.push_back(
          twiddle::IsConstant(table) ? -1 : static_cast<int>(table.step));
  }
  std::vector<codegen::Entry> entries = {std::move(chosen.entry)};
  MORPHO_ASSIGN_OR_RETURN(kernel.tables, UploadTables(device_, entries));
  MORPHO_ASSIGN_OR_RETURN(kernel.module, device_.Load(std::move(entries)));
  return kernel;
}

absl::StatusOr<std::span<const GraphExecutable::Kernel>>
GraphExecutable::KernelsFor(bool aligned) const {
  const std::scoped_lock lock(loading_);
  std::vector<Kernel>& kernels = variants_[aligned];
  if (kernels.size() == schedule_.sweeps.size()) return kernels;
  std::vector<absl::StatusOr<Kernel>> loaded(schedule_.sweeps.size());
  ParallelFor(std::ssize(loaded), 1, [&](int64_t sweep) {
    loaded[sweep] = Load(schedule_.sweeps[sweep], aligned);
  });
  for (const absl::StatusOr<Kernel>& kernel : loaded)
    MORPHO_RETURN_IF_ERROR(kernel.status());
  for (absl::StatusOr<Kernel>& kernel : loaded)
    kernels.push_back(*std::move(kernel));
  return kernels;
}

Region GraphExecutable::RegionOf(int buffer,
                                 const GraphArguments& arguments) const {
  const auto& [role, number, begin, end, slot_bytes] =
      schedule_.buffers[buffer];
  if (role == Role::kTemporary)
    return {
        end == 0 ? nullptr : static_cast<std::byte*>(arguments.work) + number,
        begin, end};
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

Arguments GraphExecutable::ArgumentsOf(const graph::Pass& plain,
                                       const GraphArguments& arguments) const {
  const graph::Task& task = plain.tasks.front();
  const graph::Node& node = schedule_.graph[task.node];
  const auto pointer = [&](const graph::Place& place) {
    return RegionOf(place.buffer, arguments).pointer +
           place.offset * place.layout.element_bytes();
  };
  const Region work = RegionOf(plain.work, arguments);
  return {.input = {pointer(schedule_.homes[node.operands.front()].value())},
          .output = {pointer(task.place)},
          .backward = node.transform.backward,
          .scale = node.transform.scale,
          .stream = arguments.stream,
          .work = work.pointer,
          .work_bytes = work.end,
          .conjugates_output =
              node.transform.backward &&
              node.transform.axes.back().basis == plan::Basis::kNegacyclic};
}

absl::Status GraphExecutable::Enqueue(const graph::Sweep& sweep,
                                      const Kernel& kernel,
                                      const GraphArguments& arguments) const {
  std::vector<std::vector<Region>> tables = kernel.tables.regions;
  std::vector<std::vector<int64_t>> numbers(sweep.pass_count);
  std::vector<PassArguments> passes;
  std::vector<int64_t> groups;
  for (int pass = 0; pass < sweep.pass_count; ++pass) {
    for (size_t index = 0; index < tables[pass].size(); ++index) {
      if (const int buffer = kernel.buffers[pass][index]; buffer >= 0)
        tables[pass][index] = RegionOf(buffer, arguments);
    }
    numbers[pass] = kernel.passes[pass].numbers.values;
    for (const auto& [scalar, place] : kernel.passes[pass].numbers.scalars)
      numbers[pass][place] = std::bit_cast<int64_t>(arguments.scalars[scalar]);
    passes.push_back({.tables = tables[pass], .numbers = numbers[pass]});
    groups.push_back(kernel.passes[pass].groups / sweep.slices);
  }
  const auto enqueue = [&](const Launch& launch) {
    return kernel.module->Enqueue(launch, arguments.stream);
  };
  if (!sweep.joint())
    return ForEachPart(0, groups.front(), kernel.threads, device_.target(),
                       passes.front(), enqueue);
  passes.front().counters = RegionOf(sweep.counters, arguments);
  return ForEachRun(0, sweep, groups, passes, enqueue);
}

std::string GraphExecutable::Describe() const {
  std::vector<std::string> words;
  for (const Kernel& kernel : variants_[true]) {
    if (kernel.passes.empty()) words.emplace_back();
    for (const ChosenKernel::Pass& pass : kernel.passes)
      words.push_back(pass.words);
  }
  return graph::ToString(schedule_, words);
}

absl::StatusOr<std::span<const GraphExecutable::Kernel>>
GraphExecutable::KernelsFor(const GraphArguments& given) const {
  MORPHO_RETURN_IF_ERROR(Check(given));
  bool aligned = true;
  for (int number = 0;
       number < std::ssize(given.inputs) + std::ssize(given.outputs); ++number)
    aligned &= IsAligned(
        RegionOf(number, given).pointer,
        2 * plan::Bytes(
                LayoutOf(schedule_.graph, schedule_.buffers[number]).scalar));
  return KernelsFor(aligned);
}

absl::Status GraphExecutable::Execute(const GraphArguments& given) const {
  MORPHO_ASSIGN_OR_RETURN(const std::span<const Kernel> kernels,
                          KernelsFor(given));
  GraphArguments arguments = given;
  Memory work;
  if (arguments.work == nullptr && schedule_.work_bytes > 0) {
    MORPHO_ASSIGN_OR_RETURN(work, work_.Borrow(arguments.stream));
    arguments.work = work.get();
  }
  const auto plain_arguments = [&](size_t sweep) {
    return ArgumentsOf(schedule_.passes[schedule_.sweeps[sweep].first_pass],
                       arguments);
  };
  for (size_t sweep = 0; sweep < plans_.size(); ++sweep) {
    if (plans_[sweep] != nullptr)
      MORPHO_RETURN_IF_ERROR(plans_[sweep]->PrepareFor(plain_arguments(sweep)));
  }
  for (size_t sweep = 0; sweep < plans_.size(); ++sweep)
    MORPHO_RETURN_IF_ERROR(
        plans_[sweep] != nullptr
            ? plans_[sweep]->Execute(plain_arguments(sweep))
            : Enqueue(schedule_.sweeps[sweep], kernels[sweep], arguments));
  return absl::OkStatus();
}

}  // namespace morpho::runtime
