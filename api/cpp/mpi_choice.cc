// Picks the communicator that suits the MPI of this process. Handles are
// pointers in Open MPI and integers in the MPICH ABI, so the wrong one would
// crash.

#include <dlfcn.h>

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "morpho/bricks.h"

import morpho.api.cpp.communicator;
import morpho.runtime.gpu.library;

// Null unless the program was linked with it.
extern "C" [[gnu::weak]] morpho::api::OpenMpi morpho_open_mpi;

namespace morpho {
namespace {

// The greatest MPI_MAX_LIBRARY_VERSION_STRING.
constexpr int kVersionBytes = 8192;

// It takes no handle, and may be called before MPI_Init.
using GetVersion = int(char* version, int* length);

GetVersion* FindGetVersion() {
  return reinterpret_cast<GetVersion*>(
      dlsym(RTLD_DEFAULT, "MPI_Get_library_version"));
}

// Whether the library has the handles of MPI 5's standard ABI, which MPICH and
// Open MPI can be built with too. Any other says -1.
bool HasStandardAbi() {
  int major = -1;
  int minor = -1;
  if (void* const ask = dlsym(RTLD_DEFAULT, "MPI_Abi_get_version"))
    reinterpret_cast<int (*)(int*, int*)>(ask)(&major, &minor);
  return major > 0;
}

// The name of Morpho's library for the MPI that the process has loaded.
absl::StatusOr<std::string_view> LibraryForMpi() {
  // Python and Julia open MPI for themselves alone.
  for (const runtime::Library& mpi :
       runtime::Library::Loaded("libmpi", "MPI_Get_library_version")) {
    if (FindGetVersion() == nullptr) mpi.MakeGlobal();
  }
  GetVersion* const get_version = FindGetVersion();
  if (get_version == nullptr)
    return absl::UnavailableError("this process has loaded no MPI library");
  char text[kVersionBytes] = {};
  int length = 0;
  get_version(text, &length);
  const bool standard = HasStandardAbi();
  // Open MPI's vendors give it names of their own.
  if (!standard && dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world") != nullptr)
    return "libmorpho_mpi.so.0";
  for (const char* name : {"MPICH", "Intel(R) MPI", "MVAPICH"}) {
    if (!standard && absl::StrContains(text, name))
      return "libmorpho_mpich.so.0";
  }
  return absl::UnavailableError(absl::StrCat(
      "this package serves Open MPI and the MPICH ABI, but the process runs ",
      standard ? "the standard ABI of " : "",
      std::string_view(text).substr(0, std::string_view(text).find('\n'))));
}

}  // namespace

absl::StatusOr<std::shared_ptr<Communicator>> MpiCommunicator(
    const void* mpi_comm) {
  if (mpi_comm == nullptr)
    return Invalid("the pointer to the MPI_Comm is null");
  api::OpenMpi* open = morpho_open_mpi;
  if (open == nullptr) {
    MORPHO_ASSIGN_OR_RETURN(const std::string_view name, LibraryForMpi());
    MORPHO_ASSIGN_OR_RETURN(runtime::Library library,
                            runtime::Library::Open({name}));
    library.Bind(open, "morpho_open_mpi");
    MORPHO_RETURN_IF_ERROR(library.status());
  }
  absl::StatusOr<std::shared_ptr<Communicator>> result;
  open(mpi_comm, &result);
  return result;
}

}  // namespace morpho
