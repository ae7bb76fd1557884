module;

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.api.python.groups;

import morpho.api.cpp.planning;
import morpho.api.cpp.shared_plans;
import morpho.api.python.transforms;
import morpho.plan;
import morpho.runtime;

namespace morpho::python {
namespace {

using plan::Side;

// The group of `members` in the rows of `input`, and the extent of the rows of
// its output.
absl::StatusOr<std::pair<plan::GroupDescription, int64_t>> DescriptionOf(
    const Members& members, const Array& input) {
  const bool rows = input.shape.size() == 2;
  plan::GroupDescription group = {!members.real ? plan::Kind::kComplex
                                  : members.inverse
                                      ? plan::Kind::kComplexToReal
                                      : plan::Kind::kRealToComplex,
                                  input.type.scalar};
  plan::PerSide<int64_t> ends;
  const plan::PerSide<int64_t> strides = {input.strides.back(), 1};
  for (size_t index = 0; index < members.lengths.size(); ++index) {
    const int64_t length = members.lengths[index];
    const int64_t count = members.counts[index];
    if (length < 0 || count < 0 ||
        static_cast<double>(length) * static_cast<double>(count) >
            2 * static_cast<double>(input.shape.back() - ends.input))
      return Invalid("member ", index, " has ", count, " transforms of length ",
                     length, ", which do not suit the array");
    if (length == 0) continue;
    MORPHO_ASSIGN_OR_RETURN(const double scale,
                            plan::ScaleOf(members.norm, members.inverse,
                                          static_cast<double>(length)));
    // A member has one distance, which with rows is theirs.
    for (int64_t done = 0; done < count; done += rows ? 1 : count) {
      plan::Member& member = group.members.emplace_back(
          length, rows ? input.shape.front() : count);
      member.scale = scale;
      for (const Side side : plan::kSides) {
        const int64_t extent = members.real && !plan::IsReal(group.kind, side)
                                   ? length / 2 + 1
                                   : length;
        member.layouts[side] = {ends[side] * strides[side], strides[side],
                                extent * strides[side]};
        ends[side] += (rows ? 1 : count) * extent;
      }
    }
  }
  if (ends.input != input.shape.back())
    return Invalid("the members take ", ends.input,
                   " elements, but the array's last axis has ",
                   input.shape.back());
  for (plan::Member& member :
       std::span(group.members).first(rows ? group.members.size() : 0)) {
    member.layouts.input.distance = input.strides.front();
    member.layouts.output.distance = ends.output;
  }
  return std::pair(std::move(group), ends.output);
}

}  // namespace

absl::StatusOr<std::shared_ptr<Operation>> Prepare(const Members& members,
                                                   const Array& input,
                                                   const Place& place) {
  if (members.counts.size() != members.lengths.size())
    return Invalid("there are ", members.counts.size(), " counts for ",
                   members.lengths.size(), " lengths");
  if (input.shape.empty() || input.shape.size() > 2)
    return Invalid("a group takes an array with an axis");
  MORPHO_ASSIGN_OR_RETURN(const plan::Scalar scalar, ResultScalar(input.type));
  if (input.type != Type{scalar, !members.real || members.inverse})
    return absl::UnimplementedError(absl::StrCat(
        "this group cannot take ", NameOf(input.type).value_or("")));
  MORPHO_ASSIGN_OR_RETURN(const auto stated, DescriptionOf(members, input));
  MORPHO_ASSIGN_OR_RETURN(plan::Group group, plan::MakeGroup(stated.first));
  auto operation = std::make_shared<Operation>();
  operation->inputs = {input};
  operation->fixed = {.backward = members.inverse,
                      .conjugates_input = input.conjugated};
  std::vector<int64_t> shape = input.shape;
  shape.back() = stated.second;
  MORPHO_ASSIGN_OR_RETURN(
      operation->outputs.emplace_back(),
      Packed(std::move(shape), {scalar, !members.real || !members.inverse}));
  if (operation->outputs.front().empty()) return operation;

  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, DeviceFor(place));
  MORPHO_RETURN_IF_ERROR(operation->Take(api::ExecutableOf(
      *device, api::ScheduleFor(std::move(group), device->target()))));
  return operation;
}

}  // namespace morpho::python
