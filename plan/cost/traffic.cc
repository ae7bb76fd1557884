module;

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>

#include "absl/algorithm/container.h"

module morpho.plan.cost.traffic;

namespace morpho::plan {
namespace {

// A stride that is not yet known: past any page, and aligned to all.
constexpr int64_t kFarBytes = int64_t{1} << 40;

// The conjugates fill the gaps that a Hermitian half's lowest digit leaves.
int64_t WholeSize(const Kernel& kernel, const Access& access, int digit) {
  return access.hermitian_half &&
                 access.hermitian_half->index.front().digit == digit
             ? access.hermitian_half->radix
             : kernel.digits[digit].size;
}

// The stride of a packed batch, which is the likeliest one.
int64_t PackedDistance(const Kernel& kernel, Side side) {
  int64_t distance = 0;
  for (const int index : kernel.accesses[side].digits) {
    const Digit& digit = kernel.digits[index];
    if (index == kLinesDigit) continue;
    distance = std::max(distance, digit.size * std::abs(digit.strides[side]));
  }
  return distance;
}

// Repeats `box` over `count` successive lines.
void RepeatLines(const Kernel& kernel, Side side, int64_t count, Box& box) {
  for (const int loop : kernel.loops) {
    if (count <= 1) return;
    const Digit& digit = kernel.digits[loop];
    const int64_t taken = std::min(count, digit.size);
    box.Repeat(taken, digit.strides[side]);
    const int64_t rest = count / taken;
    box.Weigh(static_cast<double>(count) / static_cast<double>(rest * taken));
    count = rest;
  }
  box.Repeat(count, PackedDistance(kernel, side));
}

// An empty box that can start wherever an element of the access is.
Box AlignedBox(const Kernel& kernel, Side side) {
  const Access& access = kernel.accesses[side];
  Box box(access.encoding);
  for (const int digit : access.digits) {
    if (digit != kLinesDigit) box.Shift(kernel.digits[digit].strides[side]);
  }
  if (access.packed) box.Shift(access.distance);
  // Mirror images run backward from one past an aligned element.
  if (kernel.pairing)
    box.Shift(kernel.digits[kernel.pairing->pair].strides[side],
              /*always=*/true);
  return box;
}

// The share of a tile that is in memory.
double ExistingShare(const Kernel& kernel, const Access& access) {
  double share = access.hermitian_half ? 0.5 : 1;
  for (const Guard& guard : access.guards) {
    share *= static_cast<double>(guard.extent);
    for (const Term& term : guard.index) {
      share /= static_cast<double>(kernel.digits[term.digit].size);
    }
  }
  for (const EdgeAxis& axis : access.edge_axes) {
    const Edge& edge = axis.edge;
    const int64_t block =
        &access == &kernel.accesses.input ? edge.length : edge.hop;
    share *= std::min(
        1.0, static_cast<double>(edge.hop != 0 ? block : edge.range.count) /
                 static_cast<double>(axis.extent * (edge.pairs ? 2 : 1)));
  }
  return share;
}

// Whether `digit` is part of the logarithm of an index, so that its neighbours
// lie anywhere.
bool IsScattered(const Step& step, Side side, int digit) {
  const Regrouping* rader = step.Find<RaderScatter>();
  if (side == Side::kInput) rader = step.Find<RaderGather>();
  return rader != nullptr && Has(rader->parts, digit);
}

}  // namespace

Box::Box(const Encoding& encoding) : scalar_bytes_(Bytes(encoding.scalar)) {
  if (encoding.format == Format::kReal) return;
  Repeat(2, encoding.format == Format::kPlanar ? 0 : encoding.imaginary_offset);
}

void Box::Repeat(int64_t size, int64_t stride) {
  if (size <= 1) return;
  const Progression repeat = {
      size, stride == 0 ? kFarBytes : std::abs(stride) * scalar_bytes_};
  repeats_.insert(std::ranges::upper_bound(repeats_, repeat.stride, {},
                                           &Progression::stride),
                  repeat);
}

void Box::Shift(int64_t stride, bool always) {
  const int64_t bytes = std::abs(stride) * scalar_bytes_;
  if (always) {
    sure_shifts_ |= bytes;
  } else {
    shifts_.push_back(bytes);
  }
}

double Box::useful_bytes() const {
  double bytes = weight_ * scalar_bytes_;
  for (const Progression& repeat : repeats_)
    bytes *= static_cast<double>(repeat.size);
  return bytes;
}

double Box::Granules(int granule) const {
  int64_t span = scalar_bytes_;
  int64_t alignment = granule;
  double runs = 1;
  for (const Progression& repeat : repeats_) {
    if (runs == 1 && repeat.stride < span + granule) {
      span += repeat.stride * (repeat.size - 1);
    } else {
      runs *= static_cast<double>(repeat.size);
      alignment |= repeat.stride;
    }
  }
  // Runs start at multiples of their own length and of every larger stride.
  alignment |= span | sure_shifts_;
  for (const int64_t shift : shifts_) alignment |= shift >= span ? shift : 0;
  alignment &= -alignment;
  return weight_ * runs * static_cast<double>(span + granule - alignment) /
         granule;
}

Box TileBox(const Kernel& kernel, Side side) {
  const Access& access = kernel.accesses[side];
  Box box = AlignedBox(kernel, side);
  box.Weigh(ExistingShare(kernel, access));
  // A paired tile takes only some of the spectrum digit.
  const Step& step = kernel.StepOn(side);
  const bool whole_axis =
      kernel.pairing &&
      !absl::c_linear_search(step.threaded, kernel.pairing->side);
  if (whole_axis) box.Repeat(2, 0);
  for (const int index : whole_axis ? step.threaded : access.digits) {
    const Digit& digit = kernel.digits[index];
    const bool looped = absl::c_linear_search(kernel.loops, index) ||
                        (kernel.pairing && Has(kernel.pairing->line, index));
    if (index == kLinesDigit) {
      RepeatLines(kernel, side, digit.size, box);
    } else if (!looped) {
      box.Repeat(WholeSize(kernel, access, index), digit.strides[side]);
    }
  }
  return box;
}

Box WaveBox(const Kernel& kernel, Side side, int wave_size) {
  const Step& step = kernel.StepOn(side);
  Box box = AlignedBox(kernel, side);
  int64_t lanes = wave_size;
  for (const int index : step.threaded) {
    const Digit& digit = kernel.digits[index];
    const int64_t taken = std::min(lanes, digit.size);
    if (index == kLinesDigit) {
      RepeatLines(kernel, side, taken, box);
    } else {
      box.Repeat(taken,
                 IsScattered(step, side, index) ? 0 : digit.strides[side]);
    }
    lanes = (lanes + taken / 2) / taken;
  }
  return box;
}

Box SpectrumBox(const Kernel& kernel, const FilterProduct& product) {
  Box box({.scalar = kernel.precision});
  for (const int index : DigitsOf(product.index)) {
    const Digit& digit = kernel.digits[index];
    if (absl::c_linear_search(kernel.loops, index)) continue;
    box.Repeat(digit.size, digit.spectrum_stride);
  }
  const Digit& lines = kernel.digits[kLinesDigit];
  if (lines.spectrum_stride != 0) box.Repeat(lines.size, lines.spectrum_stride);
  return box;
}

double UsefulShare(const Kernel& kernel, const Target& target) {
  double useful = 0;
  double touched = 0;
  for (const Side side : kSides) {
    const Box box = TileBox(kernel, side);
    useful += box.useful_bytes();
    touched += box.Granules(target.cache_line_bytes) * target.cache_line_bytes;
  }
  return useful / touched;
}

double TrafficFactor(const Pass& pass, const PerSide<Layout>& layouts,
                     int64_t lines, const Target& target) {
  const auto stride = [&](Side side, const IndexDigit& part) {
    return std::abs(StrideOf(pass, layouts[side], side, part));
  };
  const auto factor = [&](const IndexDigit& loop) {
    const auto waste = [&](const Encoding& encoding, auto stride_of) {
      Box box(encoding);
      for (const Piece& piece : pass.pieces)
        box.Repeat(piece.length(), stride_of(piece.DigitAt(piece.index)));
      if (loop.size > 1)
        box.Repeat(std::min(lines, loop.size), stride_of(loop));
      return box.Granules(target.cache_line_bytes) * target.cache_line_bytes /
             box.useful_bytes();
    };
    const double arrays =
        waste(layouts.input.encoding, std::bind_front(stride, Side::kInput)) +
        waste(layouts.output.encoding, std::bind_front(stride, Side::kOutput));
    if (!pass.spectrum_strides) return arrays / 2;
    return (arrays +
            waste({.scalar = Arithmetic(layouts.output.encoding.scalar)},
                  [&](const IndexDigit& part) {
                    return SpectrumStrideOf(pass, part);
                  })) /
           3;
  };
  if (pass.loops.empty()) return factor({});
  const auto along_fastest = [&](Side side) {
    return factor(std::ranges::min(pass.loops, {}, [&](const IndexDigit& loop) {
      return stride(side, loop);
    }));
  };
  return std::min(along_fastest(Side::kInput), along_fastest(Side::kOutput));
}

}  // namespace morpho::plan
