// The C API's functions for morpho/devices.h.

#include "morpho/devices.h"

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "base/status_macros.h"
#include "morpho.h"

import morpho.base.forks;
import morpho.c.boundary;

using morpho::c::Call;
using morpho::c::Give;

namespace {

// The owners of the memory that C callers hold by its address alone.
struct Allocations {
  morpho::Mutex mutex;
  std::map<void*, std::shared_ptr<void>> owners;
};

Allocations& TheAllocations() {
  static absl::NoDestructor<Allocations> allocations;
  return *allocations;
}

}  // namespace

morpho_status morpho_device_count(int* count) {
  return Call([&] {
    return Give(morpho::DeviceCount(), count, "place for the count");
  });
}

morpho_status morpho_current_device(int* device) {
  return Call([&] {
    return Give(morpho::CurrentDevice(), device, "place for the device");
  });
}

morpho_status morpho_memory_allocate(size_t bytes, int device, void** memory) {
  return Call([&]() -> absl::Status {
    MORPHO_RETURN_IF_ERROR(morpho::c::NotNull(memory, "place for the address"));
    MORPHO_ASSIGN_OR_RETURN(const std::shared_ptr<void> owner,
                            morpho::AllocateMemory(bytes, device));
    const std::scoped_lock lock(TheAllocations().mutex);
    TheAllocations().owners[owner.get()] = owner;
    *memory = owner.get();
    return absl::OkStatus();
  });
}

morpho_status morpho_memory_free(void* memory) {
  return Call([&] {
    const std::scoped_lock lock(TheAllocations().mutex);
    return TheAllocations().owners.erase(memory) == 1 || memory == nullptr
               ? absl::OkStatus()
               : morpho::Invalid(
                     "the memory is not from morpho_memory_allocate, or was "
                     "freed already");
  });
}

morpho_status morpho_copy_to_device(void* to, const void* from, size_t bytes,
                                    int device) {
  return Call([&] { return morpho::CopyToDevice(to, from, bytes, device); });
}

morpho_status morpho_copy_to_host(void* to, const void* from, size_t bytes,
                                  int device) {
  return Call([&] { return morpho::CopyToHost(to, from, bytes, device); });
}

morpho_status morpho_synchronize(void* stream, int device) {
  return Call([&] { return morpho::Synchronize(stream, device); });
}
