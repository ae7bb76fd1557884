// Which of a machine's copies of ROCm this process uses. The system may have
// one, PyTorch's wheel holds another, and pip installs a third. A second HIP in
// a process finds no GPU, and knows nothing of the first one's streams.

module;

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.gpu.rocm;

import morpho.runtime.gpu.library;

export namespace morpho::runtime {

// Names the file of the HIP that a framework would load, were it imported.
void PreferHip(std::string path);

// Whether the process has loaded a HIP.
bool HasHip();

// HIP's library. Of those that are loaded it is one that has been started, or
// else the preferred one, or else the latest. If none is, it is the preferred
// one or else the system's.
absl::StatusOr<Library> OpenHip();

// The hipRTC that goes with it. No HIP is loaded for this.
absl::StatusOr<Library> OpenHiprtc();

// An error that names both, if two HIPs have been started.
absl::Status CheckOneHip();

}  // namespace morpho::runtime
