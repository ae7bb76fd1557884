// Checks what symbols.h assumes of HIP against HIP's own headers.

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <type_traits>

#include "gtest/gtest.h"
#include "runtime/gpu/symbols.h"

// The headers of ROCm 5 have the layout R0000 under the plain names.
#if HIP_VERSION_MAJOR < 6
#define hipGetDevicePropertiesR0000 hipGetDeviceProperties
#define hipDeviceProp_tR0000 hipDeviceProp_t
#else
#include <hip/hip_deprecated.h>
#endif

namespace morpho::runtime {
namespace {

template <typename Ours, typename Theirs>
constexpr bool Matches();

template <typename OurResult, typename... Ours, typename TheirResult,
          typename... Theirs>
constexpr bool FunctionsMatch(OurResult (*)(Ours...),
                              TheirResult (*)(Theirs...)) {
  return (Matches<Ours, Theirs>() && ...);
}

// Whether a value of the one type is passed and stored as one of the other.
template <typename Ours, typename Theirs>
constexpr bool Matches() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using Pointee = std::remove_cv_t<std::remove_pointer_t<Ours>>;
    if constexpr (std::is_void_v<Pointee>) {
      return true;
    } else if constexpr (std::is_function_v<Pointee>) {
      return FunctionsMatch(Ours(), Theirs());
    } else {
      return Matches<Pointee,
                     std::remove_cv_t<std::remove_pointer_t<Theirs>>>();
    }
  } else if constexpr (std::is_pointer_v<Ours> || std::is_pointer_v<Theirs> ||
                       std::is_void_v<Theirs>) {
    return false;
  } else {
    return sizeof(Ours) == sizeof(Theirs) &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

// Converts to just the types that match. HIP overloads many functions, so they
// can be called but not named.
template <typename Ours>
struct Argument {
  template <typename Theirs>
    requires(Matches<Ours, Theirs>())
  operator Theirs() const;  // NOLINT(google-explicit-constructor)
};

template <typename Result, typename... Parameters, typename Call>
constexpr bool Accepts(Result (*)(Parameters...), Call) {
  if constexpr (std::is_invocable_v<Call, Argument<Parameters>...>) {
    return Matches<Result,
                   std::invoke_result_t<Call, Argument<Parameters>...>>();
  }
  return false;
}

#define MORPHO_HAS_TYPE(name, ...)       \
  Accepts(                               \
      std::add_pointer_t<__VA_ARGS__>(), \
      [](auto... arguments) -> decltype(name(arguments...)) { return {}; })

TEST(HipAbiTest, Prototypes){
#define MORPHO_CHECK_ONE(member, name, ...)                  \
  {                                                          \
    const bool matches = MORPHO_HAS_TYPE(name, __VA_ARGS__); \
    EXPECT_TRUE(matches) << #name;                           \
  }
#define MORPHO_CHECK_BOTH(member, hip, cuda, ...) \
  MORPHO_CHECK_ONE(member, hip, __VA_ARGS__)
    MORPHO_DRIVER_FUNCTIONS(MORPHO_CHECK_BOTH)
        MORPHO_COMPILER_FUNCTIONS(MORPHO_CHECK_BOTH)
            MORPHO_HIP_FUNCTIONS(MORPHO_CHECK_ONE)
                MORPHO_HSA_FUNCTIONS(MORPHO_CHECK_ONE)}

#if HIP_VERSION_MAJOR >= 6
TEST(HipAbiTest, UserObjects) {
  MORPHO_USER_OBJECT_FUNCTIONS(MORPHO_CHECK_BOTH)
  EXPECT_EQ(hipUserObjectNoDestructorSync, kUnsynchronizedDestructor);
  EXPECT_EQ(hipGraphUserObjectMove, kMoveUserObject);
}
#endif

TEST(HipAbiTest, WrongPrototypesAreTold) {
  const bool narrow_size = MORPHO_HAS_TYPE(hipMalloc, int(void**, int));
  const bool missing_parameter = MORPHO_HAS_TYPE(hipMalloc, int(void**));
  const bool wrong_pointee =
      MORPHO_HAS_TYPE(hipEventElapsedTime, int(double*, void*, void*));
  EXPECT_FALSE(narrow_size);
  EXPECT_FALSE(missing_parameter);
  EXPECT_FALSE(wrong_pointee);
}

TEST(HipAbiTest, ConstantsAndOffsets) {
#define MORPHO_CHECK_CONSTANT(member, name, hip, cuda) \
  EXPECT_EQ(static_cast<int>(name), hip);
  MORPHO_DRIVER_CONSTANTS(MORPHO_CHECK_CONSTANT)
  EXPECT_EQ(sizeof(hipDeviceProp_tR0000), kHipPropertiesBytes);
  EXPECT_EQ(offsetof(hipDeviceProp_tR0000, gcnArchName),
            kHipArchitectureOffset);
  EXPECT_EQ(HSA_AGENT_INFO_CACHE_SIZE, kHsaCacheSizes);
  EXPECT_EQ(HSA_AMD_AGENT_INFO_BDFID, kHsaBusDeviceFunction);
  EXPECT_EQ(HSA_AMD_AGENT_INFO_DOMAIN, kHsaDomain);
  EXPECT_EQ(HSA_AMD_AGENT_INFO_NUM_XCC, kHsaDies);
}

}  // namespace
}  // namespace morpho::runtime
