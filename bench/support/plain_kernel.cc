module;

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"

module morpho.bench.support.plain_kernel;

import morpho.codegen.print.prelude;
import morpho.runtime.gpu.caller;
import morpho.runtime.gpu.compiler;
import morpho.runtime.gpu.driver;

namespace morpho::bench {
namespace {

constexpr int kThreads = 256;

constexpr std::string_view kFrame = R"(%1$s%5$s
template <class T> struct alignas(16) Four { T x, y, z, w; };
template <class T> MORPHO_INLINE Two<T> Times(Two<T> a, Two<T> b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
MORPHO_KERNEL(%2$d, 1, 1) void plain(const void* in, void* out, const void* __restrict__ table) {
  const u32 i = Group() * %2$d + Thread();
  if (i >= %3$du) return;
  %4$s
})";

}  // namespace

absl::StatusOr<std::function<absl::Status()>> PlainKernel(
    runtime::Device& device, std::string_view body, int64_t count,
    const void* in, void* out, const void* table) {
  return SourceKernel(device,
                      absl::StrFormat(kFrame, codegen::kPrelude, kThreads,
                                      count, body, codegen::kKernelPrelude),
                      {(count + kThreads - 1) / kThreads, kThreads}, in, out,
                      table);
}

absl::StatusOr<std::function<absl::Status()>> SourceKernel(
    runtime::Device& device, const std::string& source, Grid grid,
    const void* in, void* out, const void* table) {
  MORPHO_ASSIGN_OR_RETURN(const runtime::Binary binary,
                          runtime::Compile(source, device.target().name));
  MORPHO_ASSIGN_OR_RETURN(
      const runtime::Driver* driver,
      runtime::Driver::Get(device.kind() == "cuda" ? runtime::Vendor::kNvidia
                                                   : runtime::Vendor::kAmd));
  MORPHO_ASSIGN_OR_RETURN(const runtime::Context context,
                          driver->ContextOf(device.ordinal()));
  const runtime::Caller caller(*driver, context);
  void* handle = nullptr;
  MORPHO_RETURN_IF_ERROR(caller.Run("load a module", [&] {
    return driver->load_module(&handle, binary.code.data());
  }));
  const std::shared_ptr<void> owner(handle, [=](void* owned) {
    caller.Release([&] { return driver->unload_module(owned); });
  });
  void* function = nullptr;
  MORPHO_RETURN_IF_ERROR(caller.Run("find a kernel", [&] {
    const int result = driver->get_function(&function, handle, "plain");
    return result != 0 ? result : driver->AllowLds(function, grid.lds_bytes);
  }));
  return [=, owner = owner] {
    const void* parameters[] = {&in, &out, &table};
    return caller.Enqueue("launch", [&] {
      return driver->launch(function, grid.groups, 1, 1, grid.threads, 1, 1,
                            grid.lds_bytes, nullptr,
                            const_cast<void**>(parameters), nullptr);
    });
  };
}

}  // namespace morpho::bench
