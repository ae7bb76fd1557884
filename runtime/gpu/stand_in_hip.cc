#include "runtime/gpu/stand_in_hip.h"

#include <dlfcn.h>
#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <source_location>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/base/no_destructor.h"
#include "nlohmann/json.hpp"
#include "runtime/gpu/symbols.h"

namespace morpho::stand_in {
namespace {

using Json = nlohmann::json;

constexpr int kInvalidValue = 1;
constexpr int kOutOfMemory = 2;
constexpr unsigned kLdsBytes = 64 << 10;

struct Allocation {
  size_t bytes;
  int device;
};

struct State {
  Record record;
  bool started = false;
  bool exited = false;
  int capture_mode = 0;
  std::map<const char*, Allocation> allocations;
  // The notes on each module's kernels; a kernel's handle points at its own.
  std::set<Json*> modules;
  std::set<void*> events;
};

State& TheState() {
  static absl::NoDestructor<State> state;
  return *state;
}

int Require(bool kept, const char* rule,
            std::source_location call = std::source_location::current()) {
  // HIP itself may crash once its own handlers have run at exit.
  if (TheState().exited) std::abort();
  if (kept && TheState().started) return 0;
  TheRecord().misuses.push_back(std::string(call.function_name()) + ": " +
                                rule);
  return kInvalidValue;
}

bool FailsNow(const char* call) {
  if (--TheRecord().calls_until_failure != 0) return false;
  TheRecord().failed = call;
  return true;
}

int Block(std::source_location call = std::source_location::current()) {
  constexpr int kRelaxed = 2;
  ++TheRecord().blocking_calls;
  return Require(!TheRecord().capturing || TheState().capture_mode == kRelaxed,
                 "it leaves a capture whole", call);
}

void* RealCompiler(const char* name) {
  return dlsym(dlopen("libhiprtc.so.6", RTLD_LAZY), name);
}

bool IsOnDevice(const void* pointer, size_t bytes,
                int device = TheRecord().current_device) {
  const auto* start = static_cast<const char*>(pointer);
  auto found = TheState().allocations.upper_bound(start);
  if (found-- == TheState().allocations.begin()) return false;
  return found->second.device == device &&
         start + bytes <= found->first + found->second.bytes;
}

int Copy(bool allowed, void* to, const void* from, size_t bytes) {
  if (const int error = Require(allowed, "a copy stays in its allocation"))
    return error;
  if (FailsNow("copy")) return kInvalidValue;
  std::memcpy(to, from, bytes);
  return 0;
}

// Null unless `image` is a code object for gfx942.
Json KernelNotes(const char* image) {
  constexpr unsigned kGfx942 = 0x4c;
  constexpr unsigned kMetadataNote = 32;
  Elf64_Ehdr file;
  std::memcpy(&file, image, sizeof(file));
  if (file.e_machine != EM_AMDGPU || (file.e_flags & 0xff) != kGfx942)
    return {};
  for (size_t index = 0; index < file.e_shnum; ++index) {
    Elf64_Shdr section;
    Elf64_Nhdr note;
    std::memcpy(&section, image + file.e_shoff + index * sizeof(section),
                sizeof(section));
    if (section.sh_type != SHT_NOTE) continue;
    std::memcpy(&note, image + section.sh_offset, sizeof(note));
    const char* start =
        image + section.sh_offset + sizeof(note) + (note.n_namesz + 3) / 4 * 4;
    if (note.n_type == kMetadataNote)
      return Json::from_msgpack(start, start + note.n_descsz)["amdhsa.kernels"];
  }
  return {};
}

}  // namespace

Record& TheRecord() { return TheState().record; }

extern "C" {

// Declared from Morpho's own table, so that the definitions must agree with it.
#define MORPHO_DECLARE_ONE(member, name, ...) \
  std::type_identity_t<__VA_ARGS__> name;
#define MORPHO_DECLARE_BOTH(member, hip, cuda, ...) \
  MORPHO_DECLARE_ONE(member, hip, __VA_ARGS__)
MORPHO_DRIVER_FUNCTIONS(MORPHO_DECLARE_BOTH)
MORPHO_HIP_FUNCTIONS(MORPHO_DECLARE_ONE)

int hipInit(unsigned flags) {
  TheState().started = true;
  std::atexit([] { TheState().exited = true; });
  return Require(flags == 0, "the flags are 0");
}

const char* hipGetErrorString(int error) {
  return error == kOutOfMemory ? "out of memory" : "invalid value";
}

int hipGetDevice(int* device) {
  *device = TheRecord().current_device;
  return 0;
}

int hipGetDeviceCount(int* count) {
  *count = 2;
  return 0;
}

int hipDeviceCanAccessPeer(int* can, int device, int peer) {
  *can = 1;
  return Require(device != peer, "the devices differ");
}

int hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  constexpr int kAlreadyEnabled = 704;
  Require(peer != TheRecord().current_device && flags == 0, "it names a peer");
  const bool added =
      TheRecord().peers.emplace(TheRecord().current_device, peer).second;
  return TheRecord().last_error = added ? 0 : kAlreadyEnabled;
}

int hipGetLastError() { return std::exchange(TheRecord().last_error, 0); }

int hipSetDevice(int device) {
  TheRecord().current_device = device;
  return Require(device == 0 || device == 1, "the device exists");
}

int hipDeviceGetAttribute(int* value, int attribute, int) {
  // The wave size, the LDS of a workgroup, and the compute units.
  const std::map<int, int> values = {{87, 64}, {74, kLdsBytes}, {63, 228}};
  if (values.contains(attribute)) *value = values.at(attribute);
  return Require(values.contains(attribute), "the attribute is known");
}

int hipDeviceGetName(char* name, int size, int) {
  std::strncpy(name, "Stand-in MI300A", size);
  return 0;
}

int hipGetDevicePropertiesR0000(void* properties, int) {
  constexpr char kArchitecture[] = "gfx942:sramecc+:xnack-";
  std::memset(properties, 'x', runtime::kHipPropertiesBytes);
  std::memcpy(static_cast<char*>(properties) + runtime::kHipArchitectureOffset,
              kArchitecture, sizeof(kArchitecture));
  return 0;
}

int hipMalloc(void** pointer, size_t bytes) {
  Block();
  if (FailsNow("allocate")) return kOutOfMemory;
  *pointer = std::malloc(bytes);
  TheState().allocations[static_cast<char*>(*pointer)] = {
      bytes, TheRecord().current_device};
  ++TheRecord().live_objects;
  return Require(bytes > 0, "something is asked for");
}

int hipFree(void* pointer) {
  if (const int error = Require(
          TheState().allocations.erase(static_cast<char*>(pointer)) == 1,
          "it was allocated"))
    return error;
  std::free(pointer);
  --TheRecord().live_objects;
  return Block();
}

int hipHostMalloc(void** pointer, size_t bytes, unsigned) {
  return hipMalloc(pointer, bytes);
}
int hipHostFree(void* pointer) { return hipFree(pointer); }

int hipMallocAsync(void** pointer, size_t bytes, void*) {
  const bool capturing = std::exchange(TheRecord().capturing, false);
  const int result = hipMalloc(pointer, bytes);
  TheRecord().capturing = capturing;
  return result;
}
int hipFreeAsync(void* pointer, void*) { return hipFree(pointer); }

int hipMemcpyHtoDAsync(void* to, const void* from, size_t bytes, void*) {
  return Copy(IsOnDevice(to, bytes), to, from, bytes);
}

int hipMemcpyDtoHAsync(void* to, const void* from, size_t bytes, void*) {
  return Copy(IsOnDevice(from, bytes), to, from, bytes);
}

int hipMemcpyDtoDAsync(void* to, const void* from, size_t bytes, void*) {
  return Copy((IsOnDevice(to, bytes, 0) || IsOnDevice(to, bytes, 1)) &&
                  IsOnDevice(from, bytes),
              to, from, bytes);
}

int hipMemsetD32Async(void* to, int, size_t count, void*) {
  return Require(IsOnDevice(to, 4 * count), "a fill stays in its allocation");
}

int hipStreamCreateWithFlags(void** stream, unsigned flags) {
  *stream = &TheState();
  return Require(flags <= 1, "the flags are known");
}

int hipStreamDestroy(void*) { return Require(true, ""); }

int hipStreamSynchronize(void*) { return Block(); }

int hipThreadExchangeStreamCaptureMode(int* mode) {
  int& current = TheState().capture_mode;
  std::swap(current, *mode);
  return Require(current >= 0 && current <= 2, "the mode is known");
}

int hipEventCreateWithFlags(void** event, unsigned) {
  TheState().events.insert(*event = new bool(false));
  ++TheRecord().live_objects;
  return 0;
}

int hipEventDestroy(void* event) {
  if (const int error =
          Require(TheState().events.erase(event) == 1, "it was created"))
    return error;
  delete static_cast<bool*>(event);
  --TheRecord().live_objects;
  return 0;
}

int hipEventRecord(void* event, void*) {
  *static_cast<bool*>(event) = true;
  return 0;
}

int hipEventSynchronize(void* event) {
  return Require(*static_cast<bool*>(event), "it was recorded");
}

int hipStreamWaitEvent(void*, void* event, unsigned flags) {
  return Require(TheState().events.contains(event) && flags == 0,
                 "it names an event");
}

int hipEventElapsedTime(float* milliseconds, void* start, void* stop) {
  *milliseconds = 2;
  return hipEventSynchronize(start) + hipEventSynchronize(stop);
}

int hipModuleLoadData(void** module, const void* image) {
  Json kernels = KernelNotes(static_cast<const char*>(image));
  if (const int error = Require(kernels.is_array(), "the code is for gfx942"))
    return error;
  Block();
  if (FailsNow("load")) return kOutOfMemory;
  for (Json& kernel : kernels) kernel["device"] = TheRecord().current_device;
  *module = *TheState().modules.insert(new Json(std::move(kernels))).first;
  ++TheRecord().live_objects;
  return 0;
}

int hipModuleUnload(void* module) {
  if (const int error =
          Require(TheState().modules.erase(static_cast<Json*>(module)) == 1,
                  "it was loaded"))
    return error;
  delete static_cast<Json*>(module);
  --TheRecord().live_objects;
  return Block();
}

int hipModuleGetFunction(void** function, void* module, const char* name) {
  *function = nullptr;
  for (Json& kernel : *static_cast<Json*>(module)) {
    if (kernel[".name"] == name) *function = &kernel;
  }
  return Require(*function != nullptr, "the kernel exists");
}

int hipModuleLaunchKernel(void* function, unsigned groups, unsigned groups_y,
                          unsigned groups_z, unsigned threads,
                          unsigned threads_y, unsigned threads_z,
                          unsigned lds_bytes, void* stream, void** parameters,
                          void** extra) {
  const Json& kernel = *static_cast<Json*>(function);
  int error =
      Require(kernel["device"] == TheRecord().current_device,
              "the module is on the current device") |
      Require(
          groups_y * groups_z * threads_y * threads_z == 1 && extra == nullptr,
          "the launch is a plain one") |
      Require(groups > 0 && uint64_t{groups} * threads <= UINT32_MAX,
              "there are fewer than 2^32 threads") |
      Require(kernel[".max_flat_workgroup_size"] == threads,
              "the threads are those it was compiled for") |
      Require(lds_bytes + kernel[".group_segment_fixed_size"].get<unsigned>() <=
                  kLdsBytes,
              "the LDS fits");
  Launch launch = {TheRecord().current_device, stream, groups, {}};
  for (const Json& argument : kernel[".args"]) {
    const std::string kind = argument[".value_kind"];
    if (kind.starts_with("hidden")) continue;
    const void* value = *parameters++;
    launch.parameters.emplace_back(static_cast<const char*>(value),
                                   argument[".size"].get<size_t>());
    if (kind != "global_buffer") continue;
    const void* pointer = *static_cast<void* const*>(value);
    error |= Require(pointer == nullptr || IsOnDevice(pointer, 1),
                     "pointers are the device's");
  }
  if (error != 0 || FailsNow("launch")) return kInvalidValue;
  TheRecord().launches.push_back(std::move(launch));
  return 0;
}

// The other functions of hipRTC are found in the real library, which this one
// is linked with.
int hiprtcCompileProgram(void* program, int count, const char** options) {
  constexpr int kCompilationError = 6;
  ++TheRecord().compiles;
  const bool retry =
      TheRecord().failed == "compile" && TheRecord().calls_until_failure == 0;
  if (retry || FailsNow("compile")) return kCompilationError;
  return reinterpret_cast<decltype(&hiprtcCompileProgram)>(
      RealCompiler("hiprtcCompileProgram"))(program, count, options);
}

}  // extern "C"

}  // namespace morpho::stand_in
