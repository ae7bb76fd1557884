module;

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"

module morpho.graph.contraction;

import morpho.graph.reductions;
import morpho.graph.views;
import morpho.graph.writer;

namespace morpho::graph {
namespace {

// Each axis has a character. Those of an ellipsis count up to this one.
constexpr char kLastOfEllipsis = kMaxRank;

struct Subscripts {
  std::vector<std::string> operands;
  std::string result;
  std::map<char, int64_t> extents;
};

// `term` with so many axes in the place of its ellipsis.
std::string Spelt(std::string_view term, int64_t count) {
  std::string axes;
  for (int64_t left = count; left > 0; --left)
    axes += static_cast<char>(kLastOfEllipsis + 1 - left);
  return absl::StrReplaceAll(term, {{"...", axes}});
}

absl::Status CheckTerm(std::string_view term) {
  const std::vector<std::string_view> parts = absl::StrSplit(term, "...");
  for (const char letter : Spelt(term, 0)) {
    if (!absl::ascii_isalpha(letter) || parts.size() > 2)
      return Invalid("einsum: '", term, "' is not letters and one ellipsis");
    if (absl::c_count(term, letter) > 1)
      return Invalid("einsum: a letter stands twice in '", term,
                     "'; an array of indices would take a diagonal");
  }
  return absl::OkStatus();
}

absl::StatusOr<Subscripts> Parse(const Graph& graph, std::string_view given,
                                 std::span<const int> operands) {
  const std::string text = absl::StrReplaceAll(given, {{" ", ""}});
  const std::vector<std::string_view> sides =
      absl::StrSplit(text, absl::MaxSplits("->", 1));
  const std::vector<std::string_view> terms = absl::StrSplit(sides[0], ',');
  if (terms.size() != operands.size())
    return Invalid("einsum: '", given, "' is for ", terms.size(),
                   " arrays, but there are ", operands.size());
  Subscripts parsed;
  int64_t unnamed = 0;
  for (const std::string_view term : terms) {
    MORPHO_RETURN_IF_ERROR(CheckTerm(term));
    const Shape& shape = graph[operands[parsed.operands.size()]].shape;
    const int64_t spare = std::ssize(shape) - std::ssize(Spelt(term, 0));
    unnamed = std::max(unnamed, spare);
    const std::string& axes = parsed.operands.emplace_back(Spelt(term, spare));
    if (axes.size() != shape.size())
      return Invalid("einsum: '", term, "' is for no array of ", shape.size(),
                     " axes");
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      int64_t& known = parsed.extents.try_emplace(axes[axis], 1).first->second;
      if (known != 1 && shape[axis] != 1 && shape[axis] != known)
        return Invalid("einsum: axis ", axis, " of '", term, "' has ",
                       shape[axis], " elements, but elsewhere ", known);
      if (shape[axis] != 1) known = shape[axis];
    }
  }
  std::string result(sides.size() > 1 ? sides[1] : "...");
  for (const auto& [letter, extent] : parsed.extents) {
    if (sides.size() == 1 && absl::c_count(text, letter) == 1) result += letter;
  }
  MORPHO_RETURN_IF_ERROR(CheckTerm(result));
  parsed.result = Spelt(result, unnamed);
  for (const char letter : parsed.result) {
    if (!parsed.extents.contains(letter))
      return Invalid("einsum: no array has an axis that '", result, "' names");
  }
  return parsed;
}

// `x`, whose axes are `own`, with the axes `wanted`.
absl::StatusOr<int> Aligned(Graph& graph, int x, std::string_view own,
                            std::string_view wanted) {
  std::vector<int> axes;
  for (const char letter : wanted)
    axes.push_back(static_cast<int>(own.find(letter)));
  return Arrange(graph, x, std::move(axes));
}

}  // namespace

absl::StatusOr<int> Contract(Graph& graph, std::string_view subscripts,
                             std::span<const int> operands) {
  MORPHO_ASSIGN_OR_RETURN(const Subscripts parsed,
                          Parse(graph, subscripts, operands));
  // The summed axes are the slowest, so that a thread has all terms of a sum.
  std::string all;
  for (const auto& [letter, extent] : parsed.extents) {
    if (parsed.result.find(letter) == std::string::npos) all += letter;
  }
  const int summed = std::ssize(all);
  all += parsed.result;
  Writer write(graph);
  int product = 0;
  for (size_t next = 0; next < operands.size(); ++next) {
    const int factor = write.Checked(
        Aligned(graph, operands[next], parsed.operands[next], all));
    product = next == 0 ? factor : write.Times(product, factor);
    std::vector<int> finished;
    for (int axis = 0; axis < summed; ++axis) {
      if (absl::c_none_of(std::span(parsed.operands).subspan(next + 1),
                          [&](const std::string& later) {
                            return absl::c_linear_search(later, all[axis]);
                          }))
        finished.push_back(axis);
    }
    product = write.Checked(Sum(graph, product, finished, /*keeps=*/true));
  }
  return write.Result(
      write.Checked(Aligned(graph, product, all, parsed.result)));
}

absl::StatusOr<double> ReuseOf(const Graph& graph, std::string_view subscripts,
                               std::span<const int> operands) {
  MORPHO_ASSIGN_OR_RETURN(const Subscripts parsed,
                          Parse(graph, subscripts, operands));
  double products = 1;
  double elements = 1;
  for (const auto& [letter, extent] : parsed.extents) {
    products *= static_cast<double>(extent);
    if (absl::c_linear_search(parsed.result, letter))
      elements *= static_cast<double>(extent);
  }
  for (const int operand : operands)
    elements += static_cast<double>(graph[operand].elements());
  return products / std::max(elements, 1.0);
}

}  // namespace morpho::graph
