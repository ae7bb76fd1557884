// The entry points of cuFFT that PyTorch and CuPy call, forwarded to libhipfft,
// whose functions have the same parameters but for the handle. Preloaded on an
// NVIDIA machine, it makes those clients run on Morpho.

#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "hipfft/hipfftXt.h"

namespace {

std::mutex handles_mutex;

// cuFFT's handles are integers. Those of destroyed plans stand for null.
std::vector<hipfftHandle>& Handles() {
  static absl::NoDestructor<std::vector<hipfftHandle>> handles;
  return *handles;
}

hipfftHandle Find(unsigned plan) {
  const std::scoped_lock lock(handles_mutex);
  return plan < Handles().size() ? Handles()[plan] : nullptr;
}

}  // namespace

// NOLINTBEGIN(google-runtime-int): they are cuFFT's types.
extern "C" {

hipfftResult cufftCreate(unsigned* plan) {
  const std::scoped_lock lock(handles_mutex);
  *plan = Handles().size();
  return hipfftCreate(&Handles().emplace_back());
}

hipfftResult cufftDestroy(unsigned plan) {
  const std::scoped_lock lock(handles_mutex);
  return plan < Handles().size()
             ? hipfftDestroy(std::exchange(Handles()[plan], nullptr))
             : HIPFFT_INVALID_PLAN;
}

hipfftResult cufftSetAutoAllocation(unsigned plan, int allocates) {
  return hipfftSetAutoAllocation(Find(plan), allocates);
}

hipfftResult cufftSetWorkArea(unsigned plan, void* area) {
  return hipfftSetWorkArea(Find(plan), area);
}

hipfftResult cufftSetStream(unsigned plan, hipStream_t stream) {
  return hipfftSetStream(Find(plan), stream);
}

hipfftResult cufftMakePlan1d(unsigned plan, int length, hipfftType type,
                             int batch, size_t* work_size) {
  return hipfftMakePlan1d(Find(plan), length, type, batch, work_size);
}

hipfftResult cufftMakePlanMany(unsigned plan, int rank, int* n, int* inembed,
                               int istride, int idist, int* onembed,
                               int ostride, int odist, hipfftType type,
                               int batch, size_t* work_size) {
  return hipfftMakePlanMany(Find(plan), rank, n, inembed, istride, idist,
                            onembed, ostride, odist, type, batch, work_size);
}

hipfftResult cufftMakePlanMany64(unsigned plan, int rank, long long* n,
                                 long long* inembed, long long istride,
                                 long long idist, long long* onembed,
                                 long long ostride, long long odist,
                                 hipfftType type, long long batch,
                                 size_t* work_size) {
  return hipfftMakePlanMany64(Find(plan), rank, n, inembed, istride, idist,
                              onembed, ostride, odist, type, batch, work_size);
}

hipfftResult cufftXtMakePlanMany(unsigned plan, int rank, long long* n,
                                 long long* inembed, long long istride,
                                 long long idist, hipDataType input_type,
                                 long long* onembed, long long ostride,
                                 long long odist, hipDataType output_type,
                                 long long batch, size_t* work_size,
                                 hipDataType execution_type) {
  return hipfftXtMakePlanMany(Find(plan), rank, n, inembed, istride, idist,
                              input_type, onembed, ostride, odist, output_type,
                              batch, work_size, execution_type);
}

hipfftResult cufftXtExec(unsigned plan, void* input, void* output,
                         int direction) {
  return hipfftXtExec(Find(plan), input, output, direction);
}

hipfftResult cufftExecC2C(unsigned plan, hipfftComplex* input,
                          hipfftComplex* output, int direction) {
  return hipfftExecC2C(Find(plan), input, output, direction);
}

hipfftResult cufftExecR2C(unsigned plan, hipfftReal* input,
                          hipfftComplex* output) {
  return hipfftExecR2C(Find(plan), input, output);
}

hipfftResult cufftExecC2R(unsigned plan, hipfftComplex* input,
                          hipfftReal* output) {
  return hipfftExecC2R(Find(plan), input, output);
}

hipfftResult cufftExecZ2Z(unsigned plan, hipfftDoubleComplex* input,
                          hipfftDoubleComplex* output, int direction) {
  return hipfftExecZ2Z(Find(plan), input, output, direction);
}

hipfftResult cufftExecD2Z(unsigned plan, hipfftDoubleReal* input,
                          hipfftDoubleComplex* output) {
  return hipfftExecD2Z(Find(plan), input, output);
}

hipfftResult cufftExecZ2D(unsigned plan, hipfftDoubleComplex* input,
                          hipfftDoubleReal* output) {
  return hipfftExecZ2D(Find(plan), input, output);
}

}  // extern "C"
// NOLINTEND(google-runtime-int)
