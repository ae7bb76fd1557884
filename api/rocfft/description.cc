// rocfft_plan_description.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string_view>

#include "base/status_macros.h"
#include "rocfft/rocfft.h"

import morpho.rocfft.call;
import morpho.rocfft.objects;
import morpho.rocfft.transform;

using morpho::rocfft::Call;
using morpho::rocfft::NullArgument;
using morpho::rocfft::Outcome;

namespace {

void SetArray(int type, const size_t* offsets, size_t stride_count,
              const size_t* strides, size_t distance,
              morpho::rocfft::Array& array) {
  array.type = type;
  if (offsets != nullptr)
    array.offsets = {offsets[0], array.is_planar() ? offsets[1] : 0};
  if (strides != nullptr)
    array.strides.assign(strides, strides + std::min<size_t>(stride_count, 3));
  if (distance != 0) array.distance = distance;
}

rocfft_status SetCallback(
    std::string_view function, rocfft_plan_description description,
    morpho::rocfft::Array rocfft_plan_description_t::* side, const char* name,
    const void* code, size_t bytes, size_t shared_bytes) {
  return Call(
      function,
      [&]() -> Outcome {
        if (description == nullptr) return NullArgument();
        if (shared_bytes != 0)
          return {rocfft_status_invalid_arg_value,
                  "a callback has no shared memory"};
        MORPHO_ASSIGN_OR_RETURN(
            (description->*side).callback,
            morpho::rocfft::LinkedCallbackOf(name, code, bytes));
        return {};
      },
      "description", description);
}

}  // namespace

rocfft_status rocfft_plan_description_create(
    rocfft_plan_description* description) {
  return morpho::rocfft::Create(__func__, description);
}

rocfft_status rocfft_plan_description_destroy(
    rocfft_plan_description description) {
  return morpho::rocfft::Destroy(__func__, description);
}

rocfft_status rocfft_plan_description_set_scale_factor(
    rocfft_plan_description description, double scale_factor) {
  return Call(
      __func__,
      [&]() -> Outcome {
        if (description == nullptr) return NullArgument();
        if (!std::isfinite(scale_factor))
          return {rocfft_status_invalid_arg_value, "the scale is not finite"};
        description->scale = scale_factor;
        return {};
      },
      "description", description, "scale_factor", scale_factor);
}

rocfft_status rocfft_plan_description_set_data_layout(
    rocfft_plan_description description, rocfft_array_type in_array_type,
    rocfft_array_type out_array_type, const size_t* in_offsets,
    const size_t* out_offsets, size_t in_strides_size, const size_t* in_strides,
    size_t in_distance, size_t out_strides_size, const size_t* out_strides,
    size_t out_distance) {
  return Call(
      __func__,
      [&] {
        if (description == nullptr) return NullArgument();
        SetArray(in_array_type, in_offsets, in_strides_size, in_strides,
                 in_distance, description->input);
        SetArray(out_array_type, out_offsets, out_strides_size, out_strides,
                 out_distance, description->output);
        return Outcome();
      },
      "description", description, "in_array_type", in_array_type,
      "out_array_type", out_array_type, "in_distance", in_distance,
      "out_distance", out_distance);
}

rocfft_status rocfft_plan_description_set_load_callback(
    rocfft_plan_description description, const char* symbol_name,
    const void* bitcode_data, size_t bitcode_len_bytes,
    size_t shared_mem_bytes) {
  return SetCallback(__func__, description, &rocfft_plan_description_t::input,
                     symbol_name, bitcode_data, bitcode_len_bytes,
                     shared_mem_bytes);
}

rocfft_status rocfft_plan_description_set_store_callback(
    rocfft_plan_description description, const char* symbol_name,
    const void* bitcode_data, size_t bitcode_len_bytes,
    size_t shared_mem_bytes) {
  return SetCallback(__func__, description, &rocfft_plan_description_t::output,
                     symbol_name, bitcode_data, bitcode_len_bytes,
                     shared_mem_bytes);
}
