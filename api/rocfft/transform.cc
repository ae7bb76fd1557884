module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "morpho/fft.h"
#include "rocfft/rocfft.h"

module morpho.rocfft.transform;

namespace morpho::rocfft {
namespace {

// The usual type of a side. Unless it is real, the next value is its planar
// form.
int InterleavedType(const Transform& transform, bool input) {
  if (!transform.is_real()) return rocfft_array_type_complex_interleaved;
  return input == (transform.type == rocfft_transform_type_real_forward)
             ? rocfft_array_type_real
             : rocfft_array_type_hermitian_interleaved;
}

// One side with its defaults filled in.
Array Completed(const Transform& transform, bool input) {
  Array array = input ? transform.input : transform.output;
  if (array.type == rocfft_array_type_unset)
    array.type = InterleavedType(transform, input);
  std::vector<size_t> room = transform.lengths;
  const size_t half = room[0] / 2 + 1;
  if (array.type > rocfft_array_type_real) room[0] = half;
  if (array.type == rocfft_array_type_real && transform.is_in_place())
    room[0] = 2 * half;
  if (array.strides.empty()) array.strides = {1};
  while (array.strides.size() < room.size())
    array.strides.push_back(
        SaturatedProduct(array.strides.back(), room[array.strides.size() - 1]));
  array.strides.resize(room.size());
  if (array.distance == 0)
    array.distance = SaturatedProduct(array.strides.back(), room.back());
  return array;
}

std::vector<int64_t> SlowestFirst(size_t slowest,
                                  const std::vector<size_t>& rest) {
  std::vector<int64_t> all = {Signed(slowest)};
  for (size_t index = rest.size(); index-- > 0;)
    all.push_back(Signed(rest[index]));
  return all;
}

Layout LayoutOf(const Array& array) {
  return {SlowestFirst(array.distance, array.strides), Signed(array.offsets[0]),
          array.is_planar()};
}

std::string Reversed(const std::vector<size_t>& numbers,
                     std::string_view between) {
  return absl::StrJoin(numbers.rbegin(), numbers.rend(), between);
}

}  // namespace

int64_t Signed(size_t number) {
  return static_cast<int64_t>(
      std::min<size_t>(number, std::numeric_limits<int64_t>::max()));
}

size_t SaturatedProduct(size_t left, size_t right) {
  size_t product = 0;
  return __builtin_mul_overflow(left, right, &product)
             ? std::numeric_limits<size_t>::max()
             : product;
}

Fault FaultOf(const Transform& transform) {
  if (transform.lengths.empty() || transform.lengths.size() > 3)
    return {rocfft_status_invalid_dimensions, "there must be 1 to 3 lengths"};
  if (std::ranges::count(transform.lengths, 0) > 0)
    return {rocfft_status_invalid_dimensions, "a length is 0"};
  if (transform.batch == 0)
    return {rocfft_status_invalid_arg_value, "the batch is 0"};
  const auto past = [](int value, int last) {
    return value < 0 || value > last;
  };
  if (past(transform.placement, rocfft_placement_notinplace) ||
      past(transform.type, rocfft_transform_type_real_inverse) ||
      past(transform.precision, rocfft_precision_half))
    return {rocfft_status_invalid_arg_value,
            "the placement, transform type or precision is unknown"};
  for (const bool input : {true, false}) {
    const int type = Completed(transform, input).type;
    const int usual = InterleavedType(transform, input);
    if (type != usual && (type != usual + 1 || usual == rocfft_array_type_real))
      return {rocfft_status_invalid_array_type,
              "an array type does not suit the transform"};
  }
  if (transform.is_in_place() &&
      transform.input.is_planar() != transform.output.is_planar())
    return {rocfft_status_invalid_array_type,
            "in place, only one side is planar"};
  return {};
}

bool IsReal(const Transform& transform, bool input) {
  return InterleavedType(transform, input) == rocfft_array_type_real;
}

int ElementBytes(const Transform& transform, bool input) {
  constexpr int kScalarBytes[] = {4, 8, 2};
  const bool single = IsReal(transform, input) ||
                      (input ? transform.input : transform.output).is_planar();
  return kScalarBytes[transform.precision] * (single ? 1 : 2);
}

std::vector<int64_t> ShapeOf(const Transform& transform, bool input) {
  std::vector<int64_t> shape = SlowestFirst(transform.batch, transform.lengths);
  if (transform.is_real() && !IsReal(transform, input))
    shape.back() = shape.back() / 2 + 1;
  return shape;
}

Problem ProblemOf(const Transform& transform) {
  Problem problem = {
      .shape = SlowestFirst(transform.batch, transform.lengths),
      .precision = static_cast<Precision>(transform.precision),
      .domain = transform.is_real() ? Domain::kReal : Domain::kComplex,
      .direction = static_cast<Direction>(transform.type % 2),
      .scale = transform.scale,
      .in_place = transform.is_in_place(),
      .input = LayoutOf(Completed(transform, /*input=*/true)),
      .output = LayoutOf(Completed(transform, /*input=*/false))};
  for (int axis = 1; axis < std::ssize(problem.shape); ++axis)
    problem.axes.push_back(axis);
  problem.load_callback =
      SourceOf(transform.input.callback, /*stores=*/false,
               IsReal(transform, /*input=*/true), problem.precision);
  problem.store_callback =
      SourceOf(transform.output.callback, /*stores=*/true,
               IsReal(transform, /*input=*/false), problem.precision);
  return problem;
}

std::string TokenOf(const Transform& transform) {
  const Array input = Completed(transform, /*input=*/true);
  const Array output = Completed(transform, /*input=*/false);
  return absl::StrFormat(
      "%s_len_%s_%s_%s_batch_%d_istride_%s_%s_ostride_%s_%s_idist_%d_odist_%d_"
      "ioffset_%s_ooffset_%s%s",
      kTypeNames[transform.type], Reversed(transform.lengths, "_"),
      kPrecisionNames[transform.precision],
      transform.is_in_place() ? "ip" : "op", transform.batch,
      Reversed(input.strides, "_"), kArrayNames[input.type],
      Reversed(output.strides, "_"), kArrayNames[output.type], input.distance,
      output.distance, absl::StrJoin(input.offsets, "_"),
      absl::StrJoin(output.offsets, "_"), transform.scale == 1 ? "" : "_scale");
}

std::string FlagsOf(const Transform& transform) {
  std::string flags =
      absl::StrFormat("--length %s -t %d --precision %s -b %d%s",
                      Reversed(transform.lengths, " "), transform.type,
                      kPrecisionNames[transform.precision], transform.batch,
                      transform.is_in_place() ? "" : " -o");
  for (const bool input : {true, false}) {
    const Array array = Completed(transform, input);
    absl::StrAppendFormat(
        &flags,
        " --%1$ctype %2$d --%1$cstride %3$s --%1$cdist %4$d --%1$coffset %5$s",
        input ? 'i' : 'o', array.type, Reversed(array.strides, " "),
        array.distance, absl::StrJoin(array.offsets, " "));
  }
  if (transform.scale != 1)
    absl::StrAppendFormat(&flags, " --scalefactor %.17g", transform.scale);
  return flags;
}

}  // namespace morpho::rocfft
