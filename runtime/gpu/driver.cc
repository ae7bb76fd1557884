module;

#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "runtime/gpu/symbols.h"

module morpho.runtime.gpu.driver;

import morpho.runtime.gpu.kernel_driver;
import morpho.runtime.gpu.rocm;

namespace morpho::runtime {
namespace {

std::atomic<bool> exiting = false;

}  // namespace

void Driver::Bind() {
  const bool amd = vendor == Vendor::kAmd;
#define MORPHO_BIND(member, hip, cuda, ...) \
  library.Bind(member, amd ? #hip : #cuda);
  MORPHO_DRIVER_FUNCTIONS(MORPHO_BIND)
  MORPHO_USER_OBJECT_FUNCTIONS(MORPHO_BIND)
#undef MORPHO_BIND
#define MORPHO_BIND(member, name, ...) library.Bind(only_.member, #name);
  if (amd) {
    MORPHO_HIP_FUNCTIONS(MORPHO_BIND)
  } else {
    MORPHO_CUDA_FUNCTIONS(MORPHO_BIND)
  }
#undef MORPHO_BIND
#define MORPHO_SET(member, name, hip, cuda) \
  constants.member = std::array{hip, cuda}[amd ? 0 : 1];
  MORPHO_DRIVER_CONSTANTS(MORPHO_SET)
#undef MORPHO_SET
}

// A library that is too old is started too, as that is no fault where there is
// no GPU.
absl::Status Driver::Start() {
  const bool amd = vendor == Vendor::kAmd;
  if (initialize == nullptr || count_devices == nullptr)
    return library.status();
  int result = initialize(0);
  if (result == 0) result = count_devices(&device_count);
  if (result == constants.no_device || (result == 0 && device_count == 0) ||
      result == (amd ? kHipInvalidDevice : kCudaStubLibrary))
    return absl::UnavailableError(
        absl::StrCat(library.Path().string(), " finds no device"));
  MORPHO_RETURN_IF_ERROR(library.status());
  return result == constants.not_initialized && ForkGeneration() > 0
             ? ForkError()
             : Check(result, "start");
}

absl::StatusOr<Driver> Driver::Load(Vendor vendor) {
  const bool amd = vendor == Vendor::kAmd;
  // A framework may have started HIP before Morpho was loaded.
  if (amd && runtime::IsInherited(kAmdDeviceFile)) return ForkError();
  MORPHO_ASSIGN_OR_RETURN(Library library,
                          amd ? OpenHip() : Library::Open({"libcuda.so.1"}));
  Driver driver(vendor, std::move(library));
  driver.Bind();
  MORPHO_RETURN_IF_ERROR(driver.Start());
  // Handlers run last in, first out, so this one precedes the library's own.
  std::atexit([] { exiting = true; });
  return driver;
}

absl::StatusOr<const Driver*> Driver::Get(Vendor vendor) {
  static Mutex mutex;
  static absl::NoDestructor<std::array<std::optional<Driver>, 2>> drivers;
  const std::scoped_lock lock(mutex);
  std::optional<Driver>& driver = (*drivers)[static_cast<int>(vendor)];
  if (!driver) {
    absl::StatusOr<Driver> loaded = Load(vendor);
    if (absl::IsUnavailable(loaded.status()))
      return ExplainAbsence(loaded.status(), vendor == Vendor::kAmd
                                                 ? kAmdDeviceFile
                                                 : kNvidiaDeviceFile);
    MORPHO_ASSIGN_OR_RETURN(driver, std::move(loaded));
  }
  if (driver->IsInherited()) return ForkError();
  return &*driver;
}

absl::Status Driver::ForkError() {
  return absl::FailedPreconditionError(
      "this process was forked from one that had started the GPU's runtime, "
      "which cannot be used after a fork; spawn it instead, or fork earlier");
}

bool Driver::IsIntegrated() const {
  for (int device = 0; device < device_count; ++device) {
    int integrated = 0;
    Quietly([&] {
      return get_attribute(&integrated, constants.integrated, device);
    });
    if (integrated == 0) return false;
  }
  return true;
}

bool Driver::IsExiting() { return exiting; }

absl::Status Driver::Check(int result, std::string_view action) const {
  if (result == 0) return absl::OkStatus();
  const char* text = nullptr;
  if (vendor == Vendor::kAmd) {
    text = only_.hip_error_text(result);
  } else {
    only_.cuda_error_text(result, &text);
  }
  return absl::Status(
      result == constants.out_of_memory ? absl::StatusCode::kResourceExhausted
                                        : absl::StatusCode::kInternal,
      absl::StrCat(vendor == Vendor::kAmd ? "HIP" : "CUDA", " failed to ",
                   action, ": ", text != nullptr ? text : "", " (error ",
                   result, ")"));
}

absl::StatusOr<Context> Driver::CurrentContext() const {
  constexpr std::string_view kAction = "find the current device";
  Context context;
  if (vendor == Vendor::kAmd) {
    MORPHO_RETURN_IF_ERROR(Check(only_.get_device(&context.device), kAction));
    return context;
  }
  MORPHO_RETURN_IF_ERROR(Check(only_.get_context(&context.handle), kAction));
  unsigned version = 0;
  const bool live = context.handle != nullptr &&
                    only_.get_context_version(nullptr, &version) == 0;
  // A primary context that was reset still knows its device.
  if (context.handle != nullptr) only_.get_context_device(&context.device);
  if (!live)
    MORPHO_RETURN_IF_ERROR(
        Check(only_.retain_context(&context.handle, context.device), kAction));
  return context;
}

absl::StatusOr<Context> Driver::ContextOf(int device) const {
  if (device < 0 || device >= device_count)
    return Invalid("there is no device ", device, " among the ", device_count,
                   " found");
  MORPHO_ASSIGN_OR_RETURN(Context context, CurrentContext());
  if (context.device != device && vendor == Vendor::kNvidia)
    MORPHO_RETURN_IF_ERROR(
        Check(only_.retain_context(&context.handle, device), "open a device"));
  context.device = device;
  return context;
}

void Driver::EnablePeer(const Context& peer) const {
  if (vendor == Vendor::kNvidia) {
    only_.enable_peer_context(peer.handle, 0);
  } else if (only_.peek_error() == 0) {
    // It fails if it was done before, which must not replace an error that the
    // caller has yet to fetch.
    Quietly([&] { return only_.enable_peer_device(peer.device, 0); });
  }
}

absl::StatusOr<Context> Driver::Switch(const Context& context) const {
  constexpr std::string_view kAction = "switch devices";
  const bool amd = vendor == Vendor::kAmd;
  Context previous = context;
  MORPHO_RETURN_IF_ERROR(Check(amd ? only_.get_device(&previous.device)
                                   : only_.get_context(&previous.handle),
                               kAction));
  if (previous != context) {
    MORPHO_RETURN_IF_ERROR(Check(amd ? only_.set_device(context.device)
                                     : only_.set_context(context.handle),
                                 kAction));
  }
  return previous;
}

absl::StatusOr<std::string> Driver::Architecture(int device) const {
  constexpr std::string_view kAction = "describe the device";
  if (vendor == Vendor::kAmd) {
    alignas(std::max_align_t) char properties[2 * kHipPropertiesBytes] = {};
    MORPHO_RETURN_IF_ERROR(
        Check(only_.get_properties(properties, device), kAction));
    // Code compiled without the features, as in gfx90a:xnack-, runs under any.
    const std::string name = properties + kHipArchitectureOffset;
    return name.substr(0, name.find(':'));
  }
  int major = 0;
  int minor = 0;
  MORPHO_RETURN_IF_ERROR(
      Check(get_attribute(&major, kCudaMajorVersion, device), kAction));
  MORPHO_RETURN_IF_ERROR(
      Check(get_attribute(&minor, kCudaMinorVersion, device), kAction));
  return absl::StrCat("sm_", major, minor);
}

int Driver::AllowLds(void* function, int bytes) const {
  return vendor == Vendor::kAmd ? 0
                                : only_.set_function_attribute(
                                      function, kCudaMaxDynamicLds, bytes);
}

}  // namespace morpho::runtime
