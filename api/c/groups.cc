// The C API's functions for morpho/group.h.

#include <cstddef>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "morpho.h"
#include "morpho/fft.h"
#include "morpho/group.h"

import morpho.c.boundary;
import morpho.plan;

using morpho::c::Call;
using morpho::c::NotNull;

struct morpho_group {
  morpho::Group group;
};

namespace {

morpho::MemberLayout LayoutOf(const morpho_member_layout& given,
                              bool consecutive) {
  return {consecutive ? std::nullopt : std::optional(given.offset),
          given.stride == 0 ? 1 : given.stride,
          given.distance == 0 ? std::nullopt : std::optional(given.distance)};
}

absl::StatusOr<morpho::GroupProblem> ProblemOf(
    const morpho_group_problem* given) {
  MORPHO_ASSIGN_OR_RETURN(const morpho_group_problem known,
                          morpho::c::Read(given, "problem"));
  if (known.member_count > morpho::plan::kMaxMembers)
    return morpho::Invalid("the group has ", known.member_count,
                           " members; the limit is ",
                           morpho::plan::kMaxMembers);
  if (known.member_count > 0)
    MORPHO_RETURN_IF_ERROR(NotNull(known.members, "list of members"));
  morpho::GroupProblem problem = {
      .precision = static_cast<morpho::Precision>(known.precision),
      .domain = static_cast<morpho::Domain>(known.domain),
      .direction = static_cast<morpho::Direction>(known.direction),
      .in_place = known.in_place != 0,
      .compile_on_first_use = known.compile_on_first_use != 0};
  for (const morpho_member& member :
       std::span(known.members, known.member_count))
    problem.members.push_back({member.length, member.count,
                               LayoutOf(member.input, known.consecutive != 0),
                               LayoutOf(member.output, known.consecutive != 0),
                               member.scale == 0 ? 1 : member.scale});
  return problem;
}

}  // namespace

morpho_status morpho_group_create(const morpho_group_problem* problem,
                                  morpho_group** group) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(group, "place for the group"));
    *group = nullptr;
    MORPHO_ASSIGN_OR_RETURN(const morpho::GroupProblem known,
                            ProblemOf(problem));
    MORPHO_ASSIGN_OR_RETURN(const morpho::Group created,
                            morpho::Group::Create(known));
    *group = new morpho_group{created};
    return absl::OkStatus();
  });
}

void morpho_group_destroy(morpho_group* group) { delete group; }

morpho_status morpho_group_work_bytes(const morpho_group* group,
                                      size_t* bytes) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(group, "group"));
    MORPHO_RETURN_IF_ERROR(NotNull(bytes, "place for the answer"));
    *bytes = group->group.work_bytes();
    return absl::OkStatus();
  });
}

morpho_status morpho_group_execute(const morpho_group* group, const void* input,
                                   void* output,
                                   const morpho_execution* execution) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(NotNull(group, "group"));
    MORPHO_ASSIGN_OR_RETURN(const morpho::Execution known,
                            morpho::c::ExecutionOf(execution));
    return group->group.Execute(input, output, known);
  });
}

morpho_status morpho_group_describe(const morpho_group* group, char** text) {
  return Call([&] {
    MORPHO_RETURN_IF_ERROR(NotNull(group, "group"));
    MORPHO_RETURN_IF_ERROR(NotNull(text, "place for the answer"));
    *text = morpho::c::Duplicate(group->group.Describe());
    return absl::OkStatus();
  });
}
