// rocfft_brick and rocfft_field, and their place in a description.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/status_macros.h"
#include "morpho/bricks.h"
#include "rocfft/rocfft.h"

import morpho.rocfft.call;
import morpho.rocfft.objects;
import morpho.rocfft.transform;

using morpho::rocfft::Call;
using morpho::rocfft::NullArgument;
using morpho::rocfft::Outcome;

namespace {

std::vector<int64_t> SlowestFirst(const size_t* numbers, size_t count) {
  std::vector<int64_t> reversed;
  while (numbers != nullptr && count > 0)
    reversed.push_back(morpho::rocfft::Signed(numbers[--count]));
  return reversed;
}

rocfft_status AddField(std::string_view function,
                       rocfft_plan_description description,
                       std::vector<morpho::Brick> morpho::Distribution::* side,
                       rocfft_field field) {
  return Call(
      function,
      [&]() -> Outcome {
        if (description == nullptr || field == nullptr) return NullArgument();
        if (field->bricks.empty() &&
            description->distribution.communicator == nullptr)
          return {rocfft_status_invalid_arg_value, "the field has no bricks"};
        description->distribution.*side = field->bricks;
        return {};
      },
      "description", description, "field", field);
}

}  // namespace

rocfft_status rocfft_brick_create(rocfft_brick* brick,
                                  const size_t* field_lower,
                                  const size_t* field_upper,
                                  const size_t* brick_stride, size_t dim,
                                  int device_id) {
  return Call(
      __func__,
      [&]() -> Outcome {
        if (brick == nullptr || field_lower == nullptr ||
            field_upper == nullptr)
          return NullArgument();
        if (dim < 2 || dim > 4)
          return {rocfft_status_invalid_dimensions,
                  "a brick has 1 to 3 dimensions and a batch"};
        *brick = new rocfft_brick_t{
            {SlowestFirst(field_lower, dim), SlowestFirst(field_upper, dim),
             SlowestFirst(brick_stride, dim), device_id}};
        return {};
      },
      "brick", brick, "dim", dim, "device_id", device_id);
}

rocfft_status rocfft_brick_destroy(rocfft_brick brick) {
  return morpho::rocfft::Destroy(__func__, brick);
}

rocfft_status rocfft_field_create(rocfft_field* field) {
  return morpho::rocfft::Create(__func__, field);
}

rocfft_status rocfft_field_destroy(rocfft_field field) {
  return morpho::rocfft::Destroy(__func__, field);
}

rocfft_status rocfft_field_add_brick(rocfft_field field, rocfft_brick brick) {
  return Call(
      __func__,
      [&] {
        if (field == nullptr || brick == nullptr) return NullArgument();
        field->bricks.push_back(brick->brick);
        return Outcome();
      },
      "field", field, "brick", brick);
}

rocfft_status rocfft_plan_description_add_infield(
    rocfft_plan_description description, rocfft_field field) {
  return AddField(__func__, description, &morpho::Distribution::input, field);
}

rocfft_status rocfft_plan_description_add_outfield(
    rocfft_plan_description description, rocfft_field field) {
  return AddField(__func__, description, &morpho::Distribution::output, field);
}

rocfft_status rocfft_plan_description_set_comm(
    rocfft_plan_description description, rocfft_comm_type comm_type,
    void* comm_handle) {
  return Call(
      __func__,
      [&]() -> Outcome {
        if (description == nullptr ||
            (comm_type != rocfft_comm_none && comm_handle == nullptr))
          return NullArgument();
        if (comm_type == rocfft_comm_none) {
          description->distribution.communicator = nullptr;
        } else if (comm_type == rocfft_comm_mpi) {
          MORPHO_ASSIGN_OR_RETURN(description->distribution.communicator,
                                  morpho::MpiCommunicator(comm_handle));
        } else {
          return {rocfft_status_failure, "the type of communicator is unknown"};
        }
        return {};
      },
      "description", description, "comm_type", comm_type, "comm_handle",
      comm_handle);
}
