// A transform in rocFFT's terms, which hipFFT and rocfft-bench's flags share.

module;

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "morpho/fft.h"
#include "rocfft/rocfft.h"

export module morpho.rocfft.transform;

export import morpho.rocfft.linked_callback;

export namespace morpho::rocfft {

// The input or the output. Its `type` is a rocfft_array_type.
struct Array {
  int type = rocfft_array_type_unset;
  // Fastest first. Those that are missing, and a distance of 0, are as small as
  // they can be.
  std::vector<size_t> strides = {};
  size_t distance = 0;
  std::array<size_t, 2> offsets = {};
  LinkedCallback callback = {};

  bool is_planar() const {
    return type == rocfft_array_type_complex_planar ||
           type == rocfft_array_type_hermitian_planar;
  }
};

// Enumerations are kept as numbers, since callers may pass any.
struct Transform {
  int placement = rocfft_placement_inplace;
  int type = rocfft_transform_type_complex_forward;
  int precision = rocfft_precision_single;
  // Fastest first.
  std::vector<size_t> lengths = {};
  size_t batch = 1;
  Array input = {};
  Array output = {};
  double scale = 1;

  bool is_in_place() const { return placement == rocfft_placement_inplace; }
  bool is_real() const { return type >= rocfft_transform_type_real_forward; }
};

// What rocFFT itself refuses, with its status; the rest is left to the planner.
struct Fault {
  rocfft_status status = rocfft_status_success;
  std::string_view cause = {};
};
Fault FaultOf(const Transform& transform);

// The rest take a transform that has no fault.

// Of the input or the output: whether it is real, the size of an element in one
// plane, and its shape, with the batch first.
bool IsReal(const Transform& transform, bool input);
int ElementBytes(const Transform& transform, bool input);
std::vector<int64_t> ShapeOf(const Transform& transform, bool input);

// The batch is the problem's axis 0. Of a planar side's offsets it has the
// first.
Problem ProblemOf(const Transform& transform);

// Its name in rocfft-bench, as in
// "complex_forward_len_64_single_ip_batch_1_...".
std::string TokenOf(const Transform& transform);

// The flags that give it to rocfft-bench.
std::string FlagsOf(const Transform& transform);

// `number`, or the largest that fits, which the planner then refuses by name.
int64_t Signed(size_t number);

// `left` * `right`, or the largest size if that overflows.
size_t SaturatedProduct(size_t left, size_t right);

// How rocfft-bench spells the values of three enumerations.
inline constexpr std::string_view kTypeNames[] = {
    "complex_forward", "complex_inverse", "real_forward", "real_inverse"};
inline constexpr std::string_view kPrecisionNames[] = {"single", "double",
                                                       "half"};
inline constexpr std::string_view kArrayNames[] = {"CI", "CP", "R", "HI", "HP"};

}  // namespace morpho::rocfft
