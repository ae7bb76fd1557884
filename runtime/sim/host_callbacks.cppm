// The callback functions of the simulator, which are the host's.

module;

#include <cstddef>
#include <cstdint>
#include <cstring>

export module morpho.runtime.sim.host_callbacks;

import morpho.codegen;
import morpho.plan;
import morpho.runtime.device;

namespace morpho::runtime {

template <typename Number>
struct Two {
  Number x, y;
};

// Callers have types of their own for an element, which are passed as ours are.
template <typename Element>
[[clang::no_sanitize("function")]] void CallWith(const Hook& hook, bool stores,
                                                 const std::byte* address,
                                                 std::byte* bytes) {
  void* const origin = const_cast<void*>(hook.origin);
  const size_t offset =
      (address - static_cast<const std::byte*>(origin)) / int{sizeof(Element)};
  Element element;
  if (stores) {
    std::memcpy(&element, bytes, sizeof(element));
    reinterpret_cast<void (*)(void*, size_t, Element, void*, void*)>(
        hook.function)(origin, offset, element, hook.user, nullptr);
  } else {
    element = reinterpret_cast<Element (*)(void*, size_t, void*, void*)>(
        hook.function)(origin, offset, hook.user, nullptr);
    std::memcpy(bytes, &element, sizeof(element));
  }
}

// Has `hook` move the element that `access` names at `address`, to or from
// `bytes`.
export inline void CallOnHost(const Hook& hook,
                              const codegen::Instruction& access,
                              const std::byte* address, std::byte* bytes) {
  constexpr decltype(&CallWith<float>) kCalls[][2] = {
      {CallWith<uint16_t>, CallWith<Two<uint16_t>>},
      {CallWith<float>, CallWith<Two<float>>},
      {CallWith<double>, CallWith<Two<double>>}};
  kCalls[plan::Bytes(access.storage) / 4][access.width - 1](
      hook, access.op == codegen::Op::kStore, address, bytes);
}

}  // namespace morpho::runtime
