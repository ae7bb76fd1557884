module;

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.check.vendor;

import morpho.runtime.gpu.driver;
import morpho.runtime.gpu.library;

namespace morpho::check {
namespace {

using runtime::Library;
using Runner = std::function<absl::Status()>;

// Calls the function `name`, which returns 0 for success and whose parameters
// have the types of `arguments`.
template <typename... Types>
absl::Status Call(Library library, const char* name, Types... arguments) {
  int (*function)(Types...) = nullptr;
  library.Bind(function, name);
  MORPHO_RETURN_IF_ERROR(library.status());
  const int result = function(arguments...);
  if (result == 0) return absl::OkStatus();
  return absl::InternalError(absl::StrCat(name, " returned ", result));
}

absl::Status Checked(int result) {
  return result == 0 ? absl::OkStatus()
                     : absl::InternalError(absl::StrCat(
                           "the vendor's transform returned ", result));
}

absl::StatusOr<Runner> PlanCufft(const Problem& problem, void* input,
                                 void* output) {
  MORPHO_ASSIGN_OR_RETURN(Library library,
                          Library::Open({"libcufft.so.12", "libcufft.so.11"}));
  // Morpho leaves a thread without a context if it had none, but cuFFT needs
  // one.
  MORPHO_ASSIGN_OR_RETURN(const runtime::Driver* driver,
                          runtime::Driver::Get(runtime::Vendor::kNvidia));
  MORPHO_ASSIGN_OR_RETURN(const runtime::Context context,
                          driver->CurrentContext());
  MORPHO_RETURN_IF_ERROR(driver->Switch(context).status());
  // cudaDataType, real and complex, for each Precision.
  constexpr int kTypes[][2] = {{0, 4}, {1, 5}, {2, 6}, {14, 15}};
  const auto [real, complex] = kTypes[static_cast<int>(problem.precision)];
  const bool forward = problem.direction == Direction::kForward;
  const int signal = problem.domain == Domain::kReal ? real : complex;

  int handle = 0;
  MORPHO_RETURN_IF_ERROR(Call(library, "cufftCreate", &handle));
  const std::shared_ptr<void> owner(nullptr, [=](void*) {
    Call(library, "cufftDestroy", handle).IgnoreError();
  });
  std::vector<int64_t> lengths(problem.shape.begin() + 1, problem.shape.end());
  int64_t* const packed = nullptr;
  const int64_t unused = 1;
  size_t work_bytes = 0;
  MORPHO_RETURN_IF_ERROR(Call(
      library, "cufftXtMakePlanMany", handle, static_cast<int>(lengths.size()),
      lengths.data(), packed, unused, unused, forward ? signal : complex,
      packed, unused, unused, forward ? complex : signal, problem.shape.front(),
      &work_bytes, complex));
  int (*execute)(int, void*, void*, int) = nullptr;
  library.Bind(execute, "cufftXtExec");
  MORPHO_RETURN_IF_ERROR(library.status());
  return [=, owner = owner] {
    return Checked(execute(handle, input, output, forward ? -1 : 1));
  };
}

absl::StatusOr<Runner> PlanRocfft(const Problem& problem,
                                  runtime::Device& device, void* input,
                                  void* output) {
  // The loader's path may lead to Morpho's own library of this name.
  MORPHO_ASSIGN_OR_RETURN(
      Library library,
      Library::Open(
          {Library::RocmDirectory() + "librocfft.so.0", "librocfft.so.0"}));
  char version[64] = {};
  MORPHO_RETURN_IF_ERROR(
      Call(library, "rocfft_get_version_string", &version[0], sizeof(version)));
  if (absl::StrContains(version, "morpho"))
    return absl::UnavailableError("the only librocfft is Morpho's");
  if (problem.precision == Precision::kBf16)
    return absl::UnimplementedError("rocFFT has no bf16");
  static const bool started = Call(library, "rocfft_setup").ok();
  if (!started) return absl::InternalError("rocfft_setup failed");

  struct Handles {
    void* plan = nullptr;
    void* info = nullptr;
    runtime::Memory work;
  };
  const std::shared_ptr<Handles> handles(new Handles, [=](Handles* owned) {
    Call(library, "rocfft_execution_info_destroy", owned->info).IgnoreError();
    Call(library, "rocfft_plan_destroy", owned->plan).IgnoreError();
    delete owned;
  });
  const std::vector<size_t> fastest_first(problem.shape.rbegin(),
                                          problem.shape.rend() - 1);
  const int type = 2 * static_cast<int>(problem.domain) +
                   static_cast<int>(problem.direction);
  MORPHO_RETURN_IF_ERROR(
      Call(library, "rocfft_plan_create", &handles->plan,
           problem.in_place ? 0 : 1, type, static_cast<int>(problem.precision),
           fastest_first.size(), fastest_first.data(), problem.shape.front(),
           static_cast<void*>(nullptr)));
  MORPHO_RETURN_IF_ERROR(
      Call(library, "rocfft_execution_info_create", &handles->info));
  int64_t work_bytes = 0;
  MORPHO_RETURN_IF_ERROR(Call(library, "rocfft_plan_get_work_buffer_size",
                              handles->plan, &work_bytes));
  if (work_bytes > 0) {
    MORPHO_ASSIGN_OR_RETURN(handles->work, device.Allocate(work_bytes));
    MORPHO_RETURN_IF_ERROR(
        Call(library, "rocfft_execution_info_set_work_buffer", handles->info,
             handles->work.get(), work_bytes));
  }
  int (*execute)(void*, void* const*, void* const*, void*) = nullptr;
  library.Bind(execute, "rocfft_execute");
  MORPHO_RETURN_IF_ERROR(library.status());
  return [=] {
    return Checked(execute(handles->plan, &input, &output, handles->info));
  };
}

}  // namespace

std::string VendorName(const runtime::Device& device) {
  return device.kind() == "cuda" ? "cuFFT" : "rocFFT";
}

absl::StatusOr<std::function<absl::Status()>> PlanWithVendor(
    const Problem& problem, runtime::Device& device,
    const runtime::Arguments& arguments) {
  void* const input = const_cast<void*>(arguments.input[0]);
  if (device.kind() == "sim")
    return absl::UnimplementedError("the simulator has no vendor");
  if (!problem.input.strides.empty() || !problem.output.strides.empty() ||
      problem.input.planar || problem.output.planar ||
      problem.axes.size() + 1 != problem.shape.size())
    return absl::UnimplementedError("the vendor is timed on packed cases only");
  return device.kind() == "cuda"
             ? PlanCufft(problem, input, arguments.output[0])
             : PlanRocfft(problem, device, input, arguments.output[0]);
}

}  // namespace morpho::check
