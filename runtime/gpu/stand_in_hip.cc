#include "runtime/gpu/stand_in_hip.h"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "nlohmann/json.hpp"
#include "runtime/gpu/stand_in_state.h"
#include "runtime/gpu/symbols.h"

namespace morpho::stand_in {
namespace {

using Json = nlohmann::json;

constexpr int kOutOfMemory = 2;
// The PCI bus of device 0.
constexpr int kFirstBus = 0x43;

struct Allocation {
  size_t bytes;
  int device;
  uint32_t number;
};

struct State {
  Record record;
  // The process that started it.
  pid_t starter = 0;
  bool exited = false;
  int capture_mode = 0;
  std::map<const char*, Allocation> allocations;
  // The notes on each module's kernels; a kernel's handle points at its own.
  std::set<Json*> modules;
  uint32_t allocation_count = 0;
  // What a reset freed, which is given out again for the same size.
  std::multimap<size_t, void*> freed;
};

State& TheState() {
  static absl::NoDestructor<State> state;
  return *state;
}

// Its start; null unless the bytes lie in one on `device`.
const char* AllocationOf(const void* pointer, size_t bytes,
                         int device = TheRecord().current_device) {
  const auto* start = static_cast<const char*>(pointer);
  auto found = TheState().allocations.upper_bound(start);
  if (found-- == TheState().allocations.begin()) return nullptr;
  return found->second.device == device &&
                 start + bytes <= found->first + found->second.bytes
             ? found->first
             : nullptr;
}

bool IsOnDevice(const void* pointer, size_t bytes,
                int device = TheRecord().current_device) {
  return AllocationOf(pointer, bytes, device) != nullptr;
}

int Copy(bool allowed, void* to, const void* from, size_t bytes, void* stream) {
  if (const int error = Require(allowed, "a copy stays in its allocation") |
                        EnqueueOn(stream))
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

bool IsForked() { return TheState().starter != getpid(); }

bool FailsNow(const char* call) {
  if (--TheRecord().calls_until_failure != 0) return false;
  TheRecord().failed = call;
  if (TheRecord().failed != "compile") TheRecord().last_error = kInvalidValue;
  return true;
}

int Require(bool kept, const char* rule, std::source_location call) {
  // HIP itself may crash once its own handlers have run at exit.
  if (TheState().exited) std::abort();
  if (kept && TheState().starter != 0) return 0;
  TheRecord().misuses.push_back(std::string(call.function_name()) + ": " +
                                rule);
  return kInvalidValue;
}

int Block(std::source_location call) {
  constexpr int kRelaxed = 2;
  ++TheRecord().blocking_calls;
  return Require(!TheRecord().capturing || TheState().capture_mode == kRelaxed,
                 "it leaves a capture whole", call);
}

void Reset() {
  const int device = TheRecord().current_device;
  std::erase_if(TheState().allocations, [&](const auto& entry) {
    if (entry.second.device != device) return false;
    TheState().freed.emplace(entry.second.bytes,
                             const_cast<char*>(entry.first));
    return true;
  });
  DestroyStreamsOf(device);
}

extern "C" {

void StandInSetMemory(size_t bytes) { TheRecord().memory_bytes = bytes; }
size_t StandInLiveBytes() { return TheRecord().live_bytes; }
size_t StandInMisuses() { return TheRecord().misuses.size(); }

int hipInit(unsigned flags) {
  constexpr int kNoDevice = 100;
  if (TheRecord().start_error != 0) return TheRecord().start_error;
  if (TheState().starter != 0) return 0;
  // All copies see the environment.
  const std::string claim = "STAND_IN_HIP_" + std::to_string(getpid());
  if (std::getenv(claim.c_str()) != nullptr) return kNoDevice;
  setenv(claim.c_str(), "started", /*replace=*/1);
  TheState().starter = getpid();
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
  return added ? 0 : TheRecord().last_error = kAlreadyEnabled;
}

int hipRuntimeGetVersion(int* version) {
  *version = TheRecord().is_rocm_6_0 ? 60000000 : 70000000;
  return 0;
}

int hipPeekAtLastError() { return TheRecord().last_error; }

int hipGetLastError() { return std::exchange(TheRecord().last_error, 0); }

int hipSetDevice(int device) {
  TheRecord().current_device = device;
  return Require(device == 0 || device == 1, "the device exists");
}

int hsa_iterate_agents(int (*visit)(uint64_t, void*), void* data) {
  constexpr int kNotInitialized = 0x100B;
  if (TheState().starter == 0) return kNotInitialized;
  // A processor, and then the devices in another order than HIP's.
  for (const uint64_t agent : {0, kFirstBus + 1, kFirstBus}) visit(agent, data);
  return 0;
}

int hsa_agent_get_info(uint64_t bus, int attribute, void* value) {
  const Card& card = TheRecord().card;
  // Device 1 has twice the last-level cache.
  const uint32_t third =
      bus == 0 ? 1 << 30 : card.third_cache_bytes << (bus - kFirstBus);
  const std::map<int, std::vector<uint32_t>> values = {
      {runtime::kHsaCacheSizes, {32 << 10, card.second_cache_bytes, third, 0}},
      {runtime::kHsaBusDeviceFunction,
       {static_cast<uint32_t>(bus << 8 | (bus == 0 ? 0 : 3))}},
      {runtime::kHsaDomain, {0}},
      {runtime::kHsaDies, {card.dies}}};
  std::ranges::copy(values.at(attribute), static_cast<uint32_t*>(value));
  return 0;
}

int hipDeviceGetAttribute(int* value, int attribute, int device) {
  std::map<std::string_view, int> names;
#define MORPHO_NAME(member, name, hip, cuda) names[#member] = hip;
  MORPHO_DRIVER_CONSTANTS(MORPHO_NAME)
  const Card& card = TheRecord().card;
  const std::map<int, int> values = {
      {names["wave_size"], card.wave_size},
      {names["group_lds_bytes"], card.lds_bytes},
      {names["units"], card.units},
      {names["unit_threads"], 2048},
      {names["cache_bytes"], card.second_cache_bytes},
      {names["integrated"], card.integrated},
      {names["pci_domain"], 0},
      {names["pci_bus"], kFirstBus + device},
      {names["pci_device"], 0}};
  if (values.contains(attribute)) *value = values.at(attribute);
  return Require(values.contains(attribute), "the attribute is known");
}

int hipDeviceTotalMem(size_t* bytes, int) {
  *bytes = size_t{1} << 34;
  return 0;
}

int hipDeviceGetName(char* name, int size, int) {
  std::strncpy(name, "Stand-in", size);
  return 0;
}

int hipGetDevicePropertiesR0000(void* properties, int) {
  const std::string& name = TheRecord().card.architecture;
  std::memset(properties, 'x', runtime::kHipPropertiesBytes);
  std::memcpy(static_cast<char*>(properties) + runtime::kHipArchitectureOffset,
              name.c_str(), name.size() + 1);
  return 0;
}

// For hipRTC's linker.
int hipGetDevicePropertiesR0600(void* properties, int) {
  constexpr size_t kArchitectureOffset = 1160;
  const std::string& name = TheRecord().card.architecture;
  std::memcpy(static_cast<char*>(properties) + kArchitectureOffset,
              name.c_str(), name.size() + 1);
  return 0;
}

int hipMalloc(void** pointer, size_t bytes) {
  Block();
  if (FailsNow("allocate")) return kOutOfMemory;
  if (bytes + TheRecord().live_bytes > TheRecord().memory_bytes)
    return TheRecord().last_error = kOutOfMemory;
  const auto freed = TheState().freed.extract(bytes);
  *pointer = freed ? freed.mapped() : std::malloc(bytes);
  TheState().allocations[static_cast<char*>(*pointer)] = {
      bytes, TheRecord().current_device, ++TheState().allocation_count};
  ++TheRecord().live_objects;
  TheRecord().live_bytes += bytes;
  return Require(bytes > 0, "something is asked for");
}

int hipFree(void* pointer) {
  const auto allocation =
      TheState().allocations.extract(static_cast<char*>(pointer));
  if (const int error = Require(!allocation.empty(), "it was allocated"))
    return error;
  FinishAll();
  std::free(pointer);
  --TheRecord().live_objects;
  TheRecord().live_bytes -= allocation.mapped().bytes;
  return Block();
}

int hipPointerGetAttribute(void* value, int attribute, void* pointer) {
  constexpr int kMemoryType = 2;
  const char* start = AllocationOf(pointer, 1, 0);
  if (start == nullptr) start = AllocationOf(pointer, 1, 1);
  if (start == nullptr) {
    Require(!TheRecord().is_rocm_6_0 || attribute != kMemoryType,
            "the memory is known");
    return TheRecord().last_error = kInvalidValue;
  }
  *static_cast<uint32_t*>(value) = attribute == kMemoryType
                                       ? runtime::kDeviceMemoryType
                                       : TheState().allocations[start].number;
  return Require(true, "");
}

int hipHostMalloc(void** pointer, size_t bytes, unsigned) {
  return hipMalloc(pointer, bytes);
}
int hipHostFree(void* pointer) { return hipFree(pointer); }

int hipMemcpyHtoDAsync(void* to, const void* from, size_t bytes, void* stream) {
  return Copy(IsOnDevice(to, bytes), to, from, bytes, stream);
}

int hipMemcpyDtoHAsync(void* to, const void* from, size_t bytes, void* stream) {
  return Copy(IsOnDevice(from, bytes), to, from, bytes, stream);
}

int hipMemcpyDtoDAsync(void* to, const void* from, size_t bytes, void* stream) {
  return Copy((IsOnDevice(to, bytes, 0) || IsOnDevice(to, bytes, 1)) &&
                  IsOnDevice(from, bytes),
              to, from, bytes, stream);
}

int hipMemsetD32Async(void* to, int, size_t count, void*) {
  return Require(IsOnDevice(to, 4 * count), "a fill stays in its allocation");
}

int hipThreadExchangeStreamCaptureMode(int* mode) {
  int& current = TheState().capture_mode;
  std::swap(current, *mode);
  return Require(current >= 0 && current <= 2, "the mode is known");
}

int hipModuleLoadData(void** module, const void* image) {
  Json kernels = KernelNotes(static_cast<const char*>(image));
  if (!kernels.is_array()) return TheRecord().last_error = kInvalidValue;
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
                  static_cast<unsigned>(TheRecord().card.lds_bytes),
              "the LDS fits");
  Launch launch = {TheRecord().current_device, stream, groups, {}};
  std::vector<const void*> touched;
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
    if (pointer != nullptr &&
        argument.value(".actual_access", "") != "read_only")
      touched.push_back(AllocationOf(pointer, 1));
  }
  error |= EnqueueOn(stream, touched);
  if (error != 0 || FailsNow("launch")) return kInvalidValue;
  TheRecord().launches.push_back(std::move(launch));
  return 0;
}

}  // extern "C"

}  // namespace morpho::stand_in
