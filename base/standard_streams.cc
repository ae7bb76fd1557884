// Starts std::cout and std::cerr in every program and library. A libstdc++
// before GCC 13's leaves that to those who include <iostream>, but the
// precompiled header drops the object that does it, and an abseil built by a
// later GCC has none.

#include <ios>

namespace {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const std::ios_base::Init kStreams;

}  // namespace
