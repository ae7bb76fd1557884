module;

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.test.last_groups;

import morpho.codegen;
import morpho.runtime.sim.interpreter;
import morpho.twiddle;

namespace morpho::test {

absl::StatusOr<Reach> RunLastGroups(const assign::Plan& plan,
                                    const plan::Target& target) {
  const plan::Problem& problem = plan.problem;
  const int64_t part = plan::RoundUp(
      std::max({(plan::FootprintOf(problem, plan::Side::kInput).last + 1) *
                    plan::Bytes(problem.scalar),
                (plan::FootprintOf(problem, plan::Side::kOutput).last + 1) *
                    plan::Bytes(problem.scalar),
                plan.work_bytes()}),
      1 << 20);
  // The input, the output, the work buffer, and zeros for every table.
  void* const memory = mmap(nullptr, 4 * part, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return absl::ErrnoToStatus(errno, "mmap");
  const absl::Cleanup unmap = [&] { munmap(memory, 4 * part); };
  auto* const input = static_cast<std::byte*>(memory);
  std::byte* const output = problem.in_place ? input : input + part;

  const std::vector<codegen::Entry> entries =
      runtime::GenerateEntries(plan, target);
  // The last workgroup of each pass, and what it is given.
  std::vector<runtime::PassArguments> lasts(plan.passes.size());
  std::vector<int64_t> groups(lasts.size());
  assign::Plan separate = plan;
  for (assign::Sweep& sweep : separate.sweeps)
    sweep.launching = plan::Launching::kSeparate;
  const runtime::Arguments arguments = {
      .input = {input}, .output = {output}, .work = input + 2 * part};
  const runtime::Launches launches = runtime::LaunchesOf(separate);
  MORPHO_RETURN_IF_ERROR(runtime::ForEachLaunch(
      launches, target, arguments, [&](const runtime::Launch& launch) {
        lasts[launch.passes.front().pass] = launch.passes.front();
        groups[launch.passes.front().pass] = launch.groups;
        return absl::OkStatus();
      }));
  MORPHO_RETURN_IF_ERROR(runtime::ForEachLaunch(
      runtime::LaunchesOf(plan), target, arguments,
      [&](const runtime::Launch& launch) {
        return launch.groups * entries[launch.kernel].threads() <=
                       target.max_launch_threads
                   ? absl::OkStatus()
                   : absl::InternalError("a launch has too many threads");
      }));

  Reach reach;
  const runtime::Observer observer = [&](const runtime::Access& access) {
    reach.profile.Add(access, target);
    const int64_t furthest = std::ranges::max(access.offsets);
    if (furthest == runtime::kIdleThread) return;
    const int pass = access.arguments.pass;
    if (pass == 0 && access.instruction.space == codegen::kInput) {
      reach.input =
          std::max(reach.input, access.base + furthest + access.bytes - input);
    }
    if (pass + 1 == std::ssize(lasts) &&
        access.instruction.space == codegen::kOutput) {
      reach.output = std::max(reach.output,
                              access.base + furthest + access.bytes - output);
    }
  };
  for (size_t pass = 0; pass < lasts.size(); ++pass) {
    const codegen::Program program =
        codegen::Generate(plan.passes[pass].kernel, problem, target);
    std::vector<std::vector<std::byte>> contents(program.tables.size());
    std::vector<runtime::Region> tables;
    for (const twiddle::Table& table : program.tables) {
      runtime::Region region = {input + 3 * part, 0, twiddle::Bytes(table)};
      // Only the tables of indices decide where anything is.
      if (table.content == twiddle::Content::kPowers) {
        contents[tables.size()].resize(region.end);
        twiddle::Fill(table, contents[tables.size()]);
        region.pointer = contents[tables.size()].data();
      }
      tables.push_back(region);
    }
    lasts[pass].tables = tables;
    runtime::Workgroup workgroup(program, observer);
    workgroup.Begin(lasts[pass], groups[pass] - 1);
    MORPHO_RETURN_IF_ERROR(workgroup.Resume());
  }
  return reach;
}

}  // namespace morpho::test
