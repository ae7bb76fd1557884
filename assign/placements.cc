module;

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <numeric>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.assign.placements;

namespace morpho::assign {
namespace {

using plan::Format;
using plan::Order;
using plan::Side;

// Rows a multiple of this apart fall on the same memory channel of an AMD GPU.
constexpr int64_t kChannelPeriodBytes = 16 << 10;
constexpr int64_t kPaddingBytes = 256;

// Reals behind an edge stay reals in a layout, and are paired by that edge.
bool PairsReals(const plan::Problem& problem, const plan::Node& tree,
                Side side) {
  if (!plan::IsReal(problem.kind, side) ||
      tree.scheme != plan::Scheme::kHalfLength)
    return false;
  const std::vector<const plan::Node*> leaves = plan::Leaves(tree);
  const plan::Piece& piece = side == Side::kInput
                                 ? leaves.front()->pieces.front()
                                 : leaves.back()->pieces.back();
  return !piece.ends[side].edge;
}

bool Fits(const plan::Problem& problem, const plan::Node& tree, Side side,
          const plan::Pass& pass) {
  const bool pairs = PairsReals(problem, tree, side);
  // Real elements have no room for an imaginary part, short ones would round
  // the intermediate result, and blocks overlap.
  if ((plan::StoresReals(problem, side) && !pairs) != pass.real_result ||
      plan::ScalarOf(problem, side) != plan::Arithmetic(problem.scalar) ||
      problem.hop != 0) {
    return false;
  }
  for (int index = 0; index < std::ssize(pass.extents); ++index) {
    const int64_t room =
        plan::Extent(problem, side, index) / (pairs && index == 0 ? 2 : 1);
    if (pass.extents[index] > room) return false;
  }
  return true;
}

}  // namespace

plan::Layout TemporaryLayout(const plan::Layout& model, plan::Scalar scalar,
                             const plan::Pass& pass, bool padded) {
  const std::vector<int64_t>& extents = pass.extents;
  plan::Layout layout = {
      .encoding = {pass.real_result ? Format::kReal : Format::kInterleaved,
                   scalar},
      .order = model.order,
      .strides = std::vector<int64_t>(extents.size())};
  std::vector<int> nesting(extents.size());
  std::iota(nesting.begin(), nesting.end(), 0);
  std::ranges::stable_sort(
      nesting, {}, [&](int index) { return std::abs(model.strides[index]); });
  int64_t stride = pass.real_result ? 1 : 2;
  for (const int index : nesting) {
    layout.given_strides[index] = layout.given_distance;
    layout.given_distance |= pass.given_extents[index];
    if (padded && stride * plan::Bytes(scalar) % kChannelPeriodBytes == 0) {
      stride += kPaddingBytes / plan::Bytes(scalar);
    }
    layout.strides[index] = stride;
    stride *= extents[index];
  }
  layout.distance = stride;
  return layout;
}

Placement CallerPlacement(const plan::Problem& problem, const plan::Node& tree,
                          Side side) {
  const bool input = side == Side::kInput;
  plan::Layout layout = {
      .encoding = {.scalar = plan::ScalarOf(problem, side)},
      .order = input || problem.filters ? Order::kTime : Order::kFrequency,
      .distance = problem.batch.strides[side],
      .given_distance = problem.batch.given_strides[side]};
  for (const plan::Dimension& dimension : problem.dimensions) {
    layout.given_strides[layout.strides.size()] = dimension.given_strides[side];
    layout.strides.push_back(dimension.strides[side]);
  }
  if (PairsReals(problem, tree, side)) {
    layout.encoding.imaginary_offset = layout.strides.front();
    layout.strides.front() *= 2;
    layout.encoding.real_pair = true;
  } else if (plan::StoresReals(problem, side)) {
    layout.encoding.format = Format::kReal;
  } else if (problem.planar[side]) {
    layout.encoding.format = Format::kPlanar;
  }
  return {input ? Buffer::kInput : Buffer::kOutput, layout};
}

std::vector<Placement> PlacementsAfter(const plan::Problem& problem,
                                       const plan::Node& tree,
                                       const plan::Pass& pass, bool padded) {
  std::vector<Placement> placements;
  for (const Side side : {Side::kOutput, Side::kInput}) {
    Placement caller = CallerPlacement(problem, tree, side);
    plan::Layout packed = TemporaryLayout(
        caller.layout, plan::Arithmetic(problem.scalar), pass, padded);
    packed.order = side == Side::kInput ? Order::kTime : Order::kFrequency;
    placements.push_back({Buffer::kFirstTemporary, packed});
    placements.push_back({Buffer::kSecondTemporary, packed});
    if ((side == Side::kOutput ? problem.output_is_scratch
                               : problem.input_is_scratch) &&
        !plan::IsOpaque(problem, side) && Fits(problem, tree, side, pass)) {
      for (const Order order : {Order::kFrequency, Order::kTime}) {
        caller.layout.order = order;
        placements.push_back(caller);
      }
    }
  }
  return placements;
}

bool Aliases(const plan::Problem& problem, Buffer first, Buffer second) {
  return first == second ||
         (problem.in_place && !IsTemporary(first) && !IsTemporary(second));
}

bool CanRoute(const plan::Problem& problem, const plan::Pass& pass,
              const Placement& from, const Placement& to) {
  if (!Aliases(problem, from.buffer, to.buffer)) return true;
  const auto stays = [&](const plan::IndexDigit& part) {
    return part.size == 1 ||
           plan::StrideOf(pass, from.layout, Side::kInput, part) ==
               plan::StrideOf(pass, to.layout, Side::kOutput, part);
  };
  return from.layout.distance == to.layout.distance &&
         (from.buffer != to.buffer ||
          from.layout.encoding.format == to.layout.encoding.format) &&
         absl::c_all_of(pass.loops, stays) &&
         absl::c_all_of(pass.pieces, [&](const plan::Piece& piece) {
           // A row of reals in place lies within its own row of the spectrum.
           const bool real_row = piece.axis == 0 && piece.split.size() == 1 &&
                                 from.buffer != to.buffer;
           if (real_row) return true;
           if (!piece.ends.input.edge && !piece.ends.output.edge)
             return stays(piece.DigitAt(piece.index));
           // An edge can move an element anywhere along its axis.
           return piece.split.size() == 1 && from.layout.strides[piece.axis] ==
                                                 to.layout.strides[piece.axis];
         });
}

}  // namespace morpho::assign
