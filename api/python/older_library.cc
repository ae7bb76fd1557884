// What nanobind needs that the libstdc++ of GCC 8 lacks. It is not exported.

#include <stdexcept>
#include <utility>

// NOLINTNEXTLINE(bugprone-std-namespace-modification)
std::runtime_error::runtime_error(runtime_error&& other) noexcept
    : runtime_error(std::as_const(other)) {}
