module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.api.cpp.recording;

import morpho.graph.arguments;
import morpho.graph.elementwise;

namespace morpho::api {
namespace {

using graph::Type;

// Real numbers hold any integer. Two integers of different signs take a signed
// one with more bits than the other has, or at most 64.
Type Promoted(Type a, Type b) {
  if (a == Type::kBool || b == Type::kBool) return std::min(a, b);
  if (plan::IsIntegral(a) != plan::IsIntegral(b)) return std::min(a, b);
  if (plan::IsSigned(a) == plan::IsSigned(b)) return std::max(a, b);
  const auto [with_sign, without] = std::minmax(a, b);
  const int bytes = plan::Bytes(without);
  return std::max(with_sign, bytes == 1   ? Type::kInt16
                             : bytes == 2 ? Type::kInt32
                                          : Type::kInt64);
}

bool IsWhole(std::complex<double> number) {
  return number == std::trunc(number.real()) && std::abs(number) < 0x1p63;
}

}  // namespace

Type Recording::CommonType(std::span<const Operand> operands,
                           Needs needs) const {
  Type type = Type::kBool;
  for (const Operand& operand : operands) {
    if (operand.step) {
      type = Promoted(type, ResultOf(*operand.step).type);
    } else if (!IsWhole(operand.number)) {
      needs = Needs::kReals;
    } else if (needs != Needs::kReals) {
      needs = Needs::kNumbers;
    }
  }
  const bool suits = needs == Needs::kReals     ? !plan::IsIntegral(type)
                     : needs == Needs::kNumbers ? type != Type::kBool
                                                : true;
  return suits ? type : precision_;
}

absl::StatusOr<int> Recording::NodeOf(const Operand& operand,
                                      std::optional<Type> type) {
  if (operand.step) {
    const int node = results_[*operand.step];
    return type ? graph::Cast(graph_, node, *type,
                              graph_[node].complex && *type != Type::kBool)
                : node;
  }
  if (!plan::IsIntegral(type.value_or(precision_)))
    return graph::AddConstant(graph_, operand.number,
                              type.value_or(precision_));
  return graph::AddInteger(graph_,
                           type == Type::kBool
                               ? int64_t{operand.number != 0.0}
                               : static_cast<int64_t>(operand.number.real()),
                           type.value_or(Type::kBool));
}

absl::Status Recording::Run(const Entry& entry) {
  std::span<const Operand> operands = entry.operands;
  std::vector<int> nodes;
  if (entry.needs == Needs::kChoice && !operands.empty()) {
    const Operand& condition = operands.front();
    if (condition.step && ResultOf(*condition.step).complex)
      return absl::UnimplementedError(
          "where: the condition is complex, but must be real");
    MORPHO_ASSIGN_OR_RETURN(nodes.emplace_back(),
                            NodeOf(condition, Type::kBool));
    operands = operands.subspan(1);
  }
  std::optional<Type> type;
  if (entry.needs != Needs::kAnything) type = CommonType(operands, entry.needs);
  for (const Operand& operand : operands) {
    MORPHO_ASSIGN_OR_RETURN(nodes.emplace_back(), NodeOf(operand, type));
  }
  MORPHO_ASSIGN_OR_RETURN(const int result,
                          entry.step(graph_, precision_, nodes));
  results_.push_back(result);
  return absl::OkStatus();
}

absl::StatusOr<int> Recording::Add(std::vector<Operand> operands, Needs needs,
                                   Step step) {
  Entry entry = {std::move(operands), needs, std::move(step)};
  MORPHO_RETURN_IF_ERROR(Run(entry));
  entries_.push_back(std::move(entry));
  return std::ssize(entries_) - 1;
}

absl::Status Recording::MakeRoomFor(plan::Scalar scalar) {
  if (scalar != Type::kDouble || precision_ == scalar) return absl::OkStatus();
  Recording wider;
  wider.precision_ = scalar;
  for (const Entry& entry : entries_) MORPHO_RETURN_IF_ERROR(wider.Run(entry));
  wider.entries_ = std::move(entries_);
  *this = std::move(wider);
  return absl::OkStatus();
}

}  // namespace morpho::api
