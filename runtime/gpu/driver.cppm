// HIP's runtime and CUDA's driver API behind one table of symbols.

module;

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/gpu/symbols.h"

export module morpho.runtime.gpu.driver;

import morpho.base.forks;
import morpho.runtime.gpu.library;

export namespace morpho::runtime {

enum class Vendor { kAmd, kNvidia };

// What a thread's calls go to: a HIP device, or a CUDA context and its device.
struct Context {
  int device = 0;
  void* handle = nullptr;

  auto operator<=>(const Context&) const = default;
};

class Driver {
 public:
  // The process's driver for `vendor`, started; or why there is none, which is
  // Unavailable only if the machine has no such GPU. A failure is not final, as
  // a framework may yet bring the library.
  static absl::StatusOr<const Driver*> Get(Vendor vendor);

  // Whether this process was forked from the one that started it. No function
  // of the library may then be called.
  bool IsInherited() const { return generation_ != ForkGeneration(); }

  // What a forked child is told.
  static absl::Status ForkError();

  // Whether each of its devices is part of the processor.
  bool IsIntegrated() const;

  // OK for `result` 0; otherwise an error that begins with `action`.
  absl::Status Check(int result, std::string_view action) const;

  // Runs `call`, which returns a result code. HIP keeps a failure for the
  // thread's next check, so this takes back its own, unless one of the caller's
  // is waiting there.
  template <typename Call>
  int Quietly(Call call) const {
    const bool clean = vendor == Vendor::kAmd && only_.peek_error() == 0;
    const int result = call();
    if (clean && result != 0) only_.clear_error();
    return result;
  }

  // The calling thread's context. Under CUDA a thread may have none, and then
  // gets the one that the CUDA runtime would give it; so it does after a reset.
  absl::StatusOr<Context> CurrentContext() const;

  // The context of `device`: the calling thread's, if it is on that device.
  absl::StatusOr<Context> ContextOf(int device) const;

  // Lets the current context reach `peer`, if it can and does not yet.
  void EnablePeer(const Context& peer) const;

  // Makes `context` current and returns what was, which a second call restores.
  absl::StatusOr<Context> Switch(const Context& context) const;

  // The device's architecture, as the compiler spells it.
  absl::StatusOr<std::string> Architecture(int device) const;

  // Lets `function` use `bytes` of LDS, and returns the result code.
  int AllowLds(void* function, int bytes) const;

  // Whether the process is exiting, when the library may be torn down already.
  static bool IsExiting();

  Vendor vendor;
  Library library;
  int device_count = 0;

#define MORPHO_MEMBER(member, hip, cuda, ...) \
  std::add_pointer_t<__VA_ARGS__> member = nullptr;
  MORPHO_DRIVER_FUNCTIONS(MORPHO_MEMBER)
  MORPHO_USER_OBJECT_FUNCTIONS(MORPHO_MEMBER)
#undef MORPHO_MEMBER

  struct Constants {
#define MORPHO_MEMBER(member, name, hip, cuda) int member = 0;
    MORPHO_DRIVER_CONSTANTS(MORPHO_MEMBER)
#undef MORPHO_MEMBER
  } constants;

 private:
  Driver(Vendor owner, Library opened)
      : vendor(owner), library(std::move(opened)) {}

  static absl::StatusOr<Driver> Load(Vendor vendor);
  void Bind();
  absl::Status Start();

  int generation_ = ForkGeneration();

  struct OneVendor {
#define MORPHO_MEMBER(member, name, ...) \
  std::add_pointer_t<__VA_ARGS__> member = nullptr;
    MORPHO_HIP_FUNCTIONS(MORPHO_MEMBER)
    MORPHO_CUDA_FUNCTIONS(MORPHO_MEMBER)
#undef MORPHO_MEMBER
  } only_;
};

}  // namespace morpho::runtime
