// What nanobind needs that the libstdc++ of GCC 8 lacks. It is not exported.

#include <stdexcept>
#include <utility>

std::runtime_error::runtime_error(runtime_error&& other) noexcept
    // NOLINTNEXTLINE(performance-move-constructor-init): a copy shares the
    // text.
    : runtime_error(std::as_const(other)) {}
