// A hipLibXtDesc: one array of a plan that is spread.

module;

#include <cstddef>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hipfft/hipfftXt.h"

export module morpho.hipfft.descriptor;

import morpho.hipfft.spread;

export namespace morpho::hipfft {

// Whether a descriptor of `format` serves transforms in place.
constexpr bool IsInPlace(int format) {
  return format == HIPFFT_XT_FORMAT_INPLACE ||
         format == HIPFFT_XT_FORMAT_INPLACE_SHUFFLED;
}

// A new one, which FreeDescriptor() gives back.
absl::StatusOr<hipLibXtDesc*> MakeDescriptor(const Spread& spread, int format);
void FreeDescriptor(hipLibXtDesc* array);

// The buffers of `array`, if they are large enough for a side of `spread`, and
// on its GPUs.
absl::StatusOr<std::vector<void*>> BuffersOf(const Spread& spread,
                                             const hipLibXtDesc* array,
                                             bool input, bool shuffled);

// Copies between `array` and the host, which has all of it, or under MPI this
// rank's part.
absl::Status CopyWithHost(const Spread& spread, const hipLibXtDesc* array,
                          std::byte* host, bool to_host);

// Copies between two, which may be cut in different ways.
absl::Status CopyBetween(const Spread& spread, const hipLibXtDesc* to,
                         const hipLibXtDesc* from);

}  // namespace morpho::hipfft
