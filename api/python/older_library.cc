// What nanobind needs that the libstdc++ of GCC 8 lacks. It is not exported.

#include <stdexcept>
#include <utility>

// A copy shares the text, and so is as cheap as a move.
std::runtime_error::runtime_error(runtime_error&& other) noexcept
    // NOLINTNEXTLINE(performance-move-constructor-init)
    : runtime_error(std::as_const(other)) {}
