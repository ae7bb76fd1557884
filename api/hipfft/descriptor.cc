module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "hipfft/hipfftXt.h"
#include "morpho/bricks.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "rocfft/rocfft.h"

module morpho.hipfft.descriptor;

import morpho.rocfft.field_transform;
import morpho.rocfft.transform;

namespace morpho::hipfft {
namespace {

struct Owned {
  hipLibXtDesc array = {};
  hipXtDesc buffers = {};
  std::vector<std::shared_ptr<void>> memory;
};

bool IsShuffled(const hipLibXtDesc& array) {
  return array.subFormat == HIPFFT_XT_FORMAT_INPLACE_SHUFFLED;
}

// Whether a copy of `array` is laid out as the plan's input. Padded rows of
// reals go as the spectrum that they may be by now.
bool CopiesAsInput(const Spread& spread, const hipLibXtDesc& array,
                   bool to_host) {
  if (!IsInPlace(array.subFormat))
    return array.subFormat == HIPFFT_XT_FORMAT_INPUT;
  const bool padded = spread.transform.is_real() && spread.given.input.empty();
  return padded ? !rocfft::IsReal(spread.transform, /*input=*/true) : !to_host;
}

// Calls `visit` with the offset by `strides` of each element of `brick`, in
// row-major order.
template <typename Visit>
void ForEachOffset(const Brick& brick, const std::vector<int64_t>& strides,
                   Visit& visit, size_t axis = 0, int64_t offset = 0) {
  if (axis == strides.size()) return visit(offset);
  for (int64_t index = brick.lower[axis]; index < brick.upper[axis]; ++index)
    ForEachOffset(brick, strides, visit, axis + 1,
                  offset + index * strides[axis]);
}

}  // namespace

absl::StatusOr<hipLibXtDesc*> MakeDescriptor(const Spread& spread, int format) {
  auto owned = std::make_unique<Owned>();
  hipXtDesc& buffers = owned->buffers;
  for (const auto& [input, shuffled] :
       {std::pair(true, false), {false, false}, {true, true}, {false, true}}) {
    const bool held =
        IsInPlace(format)
            ? !shuffled || spread.can_shuffle()
            : !shuffled && input == (format == HIPFFT_XT_FORMAT_INPUT);
    if (!held) continue;
    MORPHO_ASSIGN_OR_RETURN(const std::vector<Brick> bricks,
                            spread.BricksOf(input, shuffled));
    for (size_t index = 0; index < bricks.size(); ++index)
      buffers.size[index] =
          std::max(buffers.size[index], spread.BytesOf(bricks[index], input));
  }
  for (const int gpu : spread.gpus) {
    const int index = buffers.nGPUs++;
    MORPHO_ASSIGN_OR_RETURN(owned->memory.emplace_back(),
                            AllocateMemory(buffers.size[index], gpu));
    buffers.GPUs[index] = gpu;
    buffers.data[index] = owned->memory.back().get();
  }
  owned->array = {.descriptor = &buffers,
                  .library = HIPLIB_FORMAT_HIPFFT,
                  .subFormat = format,
                  .libDescriptor = owned.get()};
  return &owned.release()->array;
}

void FreeDescriptor(hipLibXtDesc* array) {
  delete static_cast<Owned*>(array->libDescriptor);
}

absl::StatusOr<std::vector<void*>> BuffersOf(const Spread& spread,
                                             const hipLibXtDesc* array,
                                             bool input, bool shuffled) {
  if (array->descriptor == nullptr ||
      array->descriptor->nGPUs != std::ssize(spread.gpus) ||
      (shuffled && !spread.can_shuffle()))
    return Invalid("the descriptor is for another plan");
  const hipXtDesc& buffers = *array->descriptor;
  MORPHO_ASSIGN_OR_RETURN(const std::vector<Brick> bricks,
                          spread.BricksOf(input, shuffled));
  for (size_t index = 0; index < bricks.size(); ++index) {
    if (buffers.GPUs[index] != spread.gpus[index] ||
        buffers.size[index] < spread.BytesOf(bricks[index], input))
      return Invalid("a buffer is too small, or on another GPU");
  }
  return std::vector<void*>(buffers.data, buffers.data + buffers.nGPUs);
}

absl::Status CopyWithHost(const Spread& spread, const hipLibXtDesc* array,
                          std::byte* host, bool to_host) {
  const bool input = CopiesAsInput(spread, *array, to_host);
  MORPHO_ASSIGN_OR_RETURN(const std::vector<void*> buffers,
                          BuffersOf(spread, array, input, IsShuffled(*array)));
  MORPHO_ASSIGN_OR_RETURN(const std::vector<Brick> bricks,
                          spread.BricksOf(input, IsShuffled(*array)));
  if (spread.given.communicator != nullptr) {
    const size_t bytes = spread.BytesOf(bricks[0], input);
    return to_host ? CopyToHost(host, buffers[0], bytes, spread.gpus[0])
                   : CopyToDevice(buffers[0], host, bytes, spread.gpus[0]);
  }
  rocfft::Transform transform = spread.transform;
  transform.placement = IsInPlace(array->subFormat)
                            ? rocfft_placement_inplace
                            : rocfft_placement_notinplace;
  const Problem problem = rocfft::ProblemOf(transform);
  const int element = rocfft::ElementBytes(transform, input);
  for (size_t index = 0; index < bricks.size(); ++index) {
    std::vector<std::byte> packed(spread.BytesOf(bricks[index], input));
    if (to_host)
      MORPHO_RETURN_IF_ERROR(CopyToHost(packed.data(), buffers[index],
                                        packed.size(), spread.gpus[index]));
    auto move = [&, next = packed.data()](int64_t offset) mutable {
      std::byte* const whole = host + offset * element;
      std::memcpy(to_host ? whole : next, to_host ? next : whole, element);
      next += element;
    };
    ForEachOffset(bricks[index],
                  (input ? problem.input : problem.output).strides, move);
    if (!to_host)
      MORPHO_RETURN_IF_ERROR(CopyToDevice(buffers[index], packed.data(),
                                          packed.size(), spread.gpus[index]));
  }
  return absl::OkStatus();
}

absl::Status CopyBetween(const Spread& spread, const hipLibXtDesc* to,
                         const hipLibXtDesc* from) {
  const bool input = CopiesAsInput(spread, *from, /*to_host=*/true);
  if (IsInPlace(to->subFormat) != IsInPlace(from->subFormat) &&
      spread.transform.is_real())
    return absl::UnimplementedError("only one of the two has padded rows");
  MORPHO_ASSIGN_OR_RETURN(const std::vector<void*> sources,
                          BuffersOf(spread, from, input, IsShuffled(*from)));
  MORPHO_ASSIGN_OR_RETURN(const std::vector<void*> targets,
                          BuffersOf(spread, to, input, IsShuffled(*to)));
  Distribution bricks = spread.given;
  MORPHO_ASSIGN_OR_RETURN(bricks.input,
                          spread.BricksOf(input, IsShuffled(*from)));
  MORPHO_ASSIGN_OR_RETURN(bricks.output,
                          spread.BricksOf(input, IsShuffled(*to)));
  if (!IsShuffled(*from) && !IsShuffled(*to)) {
    for (size_t index = 0; index < sources.size(); ++index) {
      std::vector<std::byte> bytes(spread.BytesOf(bricks.input[index], input));
      MORPHO_RETURN_IF_ERROR(CopyToHost(bytes.data(), sources[index],
                                        bytes.size(), spread.gpus[index]));
      MORPHO_RETURN_IF_ERROR(CopyToDevice(targets[index], bytes.data(),
                                          bytes.size(), spread.gpus[index]));
    }
    return absl::OkStatus();
  }
  // Only an array with a batch of 1 is shuffled, and a transform along that
  // axis is a copy.
  const Problem copy = {
      .shape = rocfft::ShapeOf(spread.transform, input),
      .axes = {0},
      .precision = rocfft::ProblemOf(spread.transform).precision};
  MORPHO_ASSIGN_OR_RETURN(const FieldPlan plan,
                          FieldPlan::Create(copy, bricks));
  return rocfft::ExecuteAndWait(plan, {sources.begin(), sources.end()}, targets,
                                {});
}

}  // namespace morpho::hipfft
