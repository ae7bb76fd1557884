module;

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.check.callbacks;

import morpho.plan;
import morpho.runtime.gpu.compiler;
import morpho.runtime.gpu.driver;

namespace morpho::check {
namespace {

// Every load doubles and every store triples.
constexpr double kGain = 6;
constexpr char kLoad[] =
    "const Complex v = ((const Complex*)data)[offset]; return {2 * v.x, 2 * "
    "v.y};";
constexpr char kStore[] =
    "((Complex*)data)[offset] = {3 * value.x, 3 * value.y};";

// The factor goes through register $0, the last that a callee may use, and
// would be lost if the kernel had not been given it.
constexpr char kFunctions[] = R"(struct alignas(8) Complex { float x, y; };
static __attribute__((device)) float Through(float x) {
  asm volatile("v_mov_b32 v$0, %0\n v_mov_b32 %0, v$0" : "+v"(x) : : "v$0");
  return x;
}
__attribute__((device)) Complex Load(Complex* data, unsigned long offset, void*, void*) {
  return {Through(2) * data[offset].x, 2 * data[offset].y};
}
__attribute__((device)) void Store(Complex* data, unsigned long offset, Complex value, void*, void*) {
  data[offset] = {Through(3) * value.x, 3 * value.y};
}
extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 1))) void Addresses(void** both) {
  both[0] = (void*)Load;
  both[1] = (void*)Store;
}
)";

using Complex = std::array<float, 2>;

Complex LoadOnHost(const Complex* data, size_t offset, void*, void*) {
  return {2 * data[offset][0], 2 * data[offset][1]};
}

void StoreOnHost(Complex* data, size_t offset, Complex value, void*, void*) {
  data[offset] = {3 * value[0], 3 * value[1]};
}

// With null `functions`, the callbacks are source.
absl::StatusOr<Finding> Try(runtime::Device& device, int64_t length,
                            std::array<void*, 2> functions) {
  Problem problem = {
      .shape = {(1 << 16) / length | 1, length}, .axes = {1}, .scale = kGain};
  MORPHO_ASSIGN_OR_RETURN(const Trial trial,
                          Trial::Create(device, ArraysOf(problem)));
  problem.scale = 1;
  if (functions[0] == nullptr) {
    problem.load_callback = kLoad;
    problem.store_callback = kStore;
  }
  MORPHO_ASSIGN_OR_RETURN(const Plan plan, Plan::Create(problem));
  MORPHO_RETURN_IF_ERROR(
      trial.Execute(plan, {.load = {functions[0]}, .store = {functions[1]}}));
  return trial.Judge();
}

absl::StatusOr<Finding> TryPointers(runtime::Device& device, int64_t length) {
  if (device.is_simulated())
    return Try(device, length,
               {reinterpret_cast<void*>(LoadOnHost),
                reinterpret_cast<void*>(StoreOnHost)});
  // The compiler leaves a function room for the largest workgroup.
  constexpr int kLargestWorkgroup = 1024;
  const plan::Target& target = device.target();
  const int registers = std::min(target.callee_registers,
                                 target.unit_registers / kLargestWorkgroup);
  MORPHO_ASSIGN_OR_RETURN(
      const runtime::Binary binary,
      runtime::CompileOnce(absl::Substitute(kFunctions, registers - 1),
                           target.name));
  MORPHO_ASSIGN_OR_RETURN(const runtime::Driver* driver,
                          runtime::Driver::Get(runtime::Vendor::kAmd));
  std::array<void*, 2> functions = {};
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory addresses,
                          device.Allocate(sizeof(functions)));
  MORPHO_RETURN_IF_ERROR(
      device.Upload(addresses.get(), functions.data(), sizeof(functions)));
  void* module = nullptr;
  MORPHO_RETURN_IF_ERROR(driver->Check(
      driver->load_module(&module, binary.code.data()), "load the callbacks"));
  const absl::Cleanup unload = [&] { driver->unload_module(module); };
  void* kernel = nullptr;
  void* pointer = addresses.get();
  void* parameter = &pointer;
  MORPHO_RETURN_IF_ERROR(driver->Check(
      driver->get_function(&kernel, module, "Addresses"), "find a kernel"));
  MORPHO_RETURN_IF_ERROR(driver->Check(
      driver->launch(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, &parameter, nullptr),
      "launch a kernel"));
  MORPHO_RETURN_IF_ERROR(device.Synchronize(nullptr));
  MORPHO_RETURN_IF_ERROR(
      device.Download(functions.data(), pointer, sizeof(functions)));
  if (functions[0] == nullptr)
    return absl::DataLossError("the callbacks' addresses came back null");
  return Try(device, length, functions);
}

}  // namespace

std::vector<Check> CallbackChecks(runtime::Device& device) {
  const bool simulated = device.is_simulated();
  std::vector<Check> checks;
  for (const int64_t length : {16, 1 << 16}) {
    checks.push_back({absl::StrCat("callbacks as source: ", length),
                      [=, &device] { return Try(device, length, {}); },
                      simulated ? "the simulator has no compiler" : ""});
    checks.push_back({absl::StrCat("callbacks as pointers: ", length),
                      [=, &device] { return TryPointers(device, length); },
                      simulated || device.target().callee_registers > 0
                          ? ""
                          : "this GPU takes only source"});
  }
  return checks;
}

}  // namespace morpho::check
