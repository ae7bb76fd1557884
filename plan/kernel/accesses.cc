module;

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.kernel.accesses;

import morpho.plan.tree;

namespace morpho::plan {
namespace {

// Whether `side` of `lowered` is the spectrum digit of its half-length step.
bool HasSpectrumDigit(const LoweredPiece& lowered, Side side) {
  return lowered.untangle && lowered.piece->action != Action::kRoundTrip &&
         lowered.untangle->backward == (side == Side::kInput);
}

// Adds what happens where a whole axis enters or leaves a chain of passes.
void AddAxis(const Route& route, Side side, const LoweredPiece& lowered,
             const Loops& loops, Kernel& kernel) {
  const bool input = side == Side::kInput;
  Access& access = kernel.accesses[side];
  const Piece& piece = *lowered.piece;
  const int64_t extent = piece.ends[side].extent;
  if (extent == 0) return;
  const std::optional<Edge>& edge = piece.ends[side].edge;
  const auto add = [&](EdgeAxis axis) {
    axis.stride = route.layouts[side].strides[piece.axis];
    axis.dimension = piece.axis;
    axis.held = piece.ends[side].held;
    if (axis.edge.inner)
      axis.given_held = Give(kernel, {axis.held.first, axis.held.count});
    access.edge_axes.push_back(std::move(axis));
  };
  if (const std::optional<int>& digit = lowered.stored[side]) {
    const int64_t count = edge.value().range.count;
    if (edge.value().windowed || edge.value().inner)
      add({{.length = count,
            .range = {0, count},
            .inner = edge.value().inner,
            .windowed = edge.value().windowed},
           {{*digit}},
           count});
    return;
  }
  if (lowered.hermitian_half && extent < piece.length()) {
    const HermitianHalf& hermitian_half = *lowered.hermitian_half;
    access.hermitian_half = hermitian_half;
    if (input)
      access.products.emplace_back(HermitianWeight{
          {hermitian_half.index.front()}, hermitian_half.radix});
    return;
  }

  const bool in_time = input ? piece.action != Action::kReturn
                             : piece.returns() || piece.bluestein_length != 0;
  const Form index = HasSpectrumDigit(lowered, side)
                         ? Form{{lowered.untangle.value().spectrum}}
                         : loops.AxisIndex(lowered, in_time);
  if (edge) {
    add({*edge, index, extent,
         edge->hop != 0
             ? loops.Along(route.block_dimension, &IndexDigit::time_weight)
             : Form()});
  }
  const int64_t length = piece.bluestein_length != 0 ? piece.bluestein_length
                                                     : Product(piece.split);
  if (extent < Product(piece.split))
    access.guards.push_back(
        {index, extent,
         kernel.length ? std::optional(OfLength{2, 1}) : std::nullopt});
  if (input && piece.real_step == RealStep::kWeigh &&
      piece.action != Action::kRoundTrip) {
    // Until every other axis is transformed, no element has to be real.
    access.products.emplace_back(
        HermitianWeight{index, length, route.pass.pieces.size() == 1});
  }
  if (piece.bluestein_length != 0)
    access.products.emplace_back(Chirp{index, length});
}

bool IsPaired(const Layout& layout, const Access& access) {
  return layout.encoding.format == Format::kInterleaved &&
         layout.encoding.imaginary_offset == 1 && layout.distance % 2 == 0 &&
         (access.callback == Callback::kNone || !layout.encoding.real_pair) &&
         absl::c_all_of(layout.strides,
                        [](int64_t stride) { return stride % 2 == 0; }) &&
         absl::c_all_of(access.edge_axes, [](const EdgeAxis& axis) {
           return !axis.edge.pairs || KeepsPairs(axis.edge, axis.held);
         });
}

}  // namespace

Layout ElementLayout(const Route& route, Side side) {
  Layout layout = route.layouts[side];
  for (const Piece& piece : route.pass.pieces) {
    const std::optional<Edge>& edge = piece.ends[side].edge;
    if (!edge || !edge->pairs) continue;
    int64_t& stride = layout.strides[piece.axis];
    const bool apart = edge->arrangement == Arrangement::kMirrored ||
                       edge->arrangement == Arrangement::kHalves;
    layout.encoding = {
        .scalar = layout.encoding.scalar,
        .imaginary_offset = apart ? stride * (edge->length / 2) : stride,
        .real_pair = true};
    if (!apart) stride *= 2;
  }
  return layout;
}

void FinishAccess(const Route& route, const Layout& layout, Side side,
                  std::span<const LoweredPiece> pieces, const Loops& loops,
                  Kernel& kernel) {
  const bool input = side == Side::kInput;
  Access& access = kernel.accesses[side];
  access.encoding = layout.encoding;
  access.scaled = route.scaled[side];
  access.streaming =
      route.caching.cached.input != route.caching.cached.output &&
      !route.caching.cached[side];
  access.callback = route.callbacks[side];
  if (!input) access.measure = route.measure;

  Digits outer = loops.digits;
  for (const LoweredPiece& lowered : pieces) {
    AddAxis(route, side, lowered, loops, kernel);
    // The spectrum digit is the whole axis, the line's number included.
    if (kernel.pairing && HasSpectrumDigit(lowered, side))
      outer = loops.Besides(kernel.pairing->line);
  }
  access.digits.insert(access.digits.end(), outer.begin(), outer.end());
  access.paired = IsPaired(layout, access);
  access.distance = layout.distance;
  access.packed =
      loops.digits.empty() && layout.distance > 0 && !layout.given_distance;
  std::vector<int64_t> strides = route.layouts[side].strides;
  if (route.layouts[side].encoding.real_pair) strides.front() /= 2;
  access.strides = GiveStrides(kernel, strides, layout.given_strides,
                               Bytes(layout.encoding.scalar));
}

}  // namespace morpho::plan
