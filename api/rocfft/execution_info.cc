// rocfft_execution_info.

#include <cstddef>
#include <string_view>

#include "morpho/bricks.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "rocfft/rocfft.h"

import morpho.rocfft.call;
import morpho.rocfft.objects;

using morpho::rocfft::Call;
using morpho::rocfft::NullArgument;
using morpho::rocfft::Outcome;

namespace {

morpho::DeviceExecution& OfCurrentDevice(rocfft_execution_info_t& info) {
  return info.devices[morpho::CurrentDevice().value_or(0)];
}

rocfft_status SetCallback(std::string_view function, rocfft_execution_info info,
                          morpho::Callback morpho::Execution::* side,
                          void** functions, void** data, size_t shared_bytes) {
  return Call(
      function,
      [&]() -> Outcome {
        if (info == nullptr) return NullArgument();
        if (shared_bytes != 0)
          return {rocfft_status_invalid_arg_value,
                  "a callback has no shared memory"};
        info->execution.*side = {functions != nullptr ? functions[0] : nullptr,
                                 data != nullptr ? data[0] : nullptr};
        return {};
      },
      "info", info, "cb_functions", functions, "cb_data", data);
}

rocfft_status SetData(std::string_view function, rocfft_execution_info info,
                      morpho::Callback morpho::Execution::* side, void** data,
                      size_t count) {
  return Call(
      function,
      [&] {
        if (info == nullptr || (data == nullptr && count != 0))
          return NullArgument();
        (info->execution.*side).user = count != 0 ? data[0] : nullptr;
        return Outcome();
      },
      "info", info, "cb_data", data, "count", count);
}

}  // namespace

rocfft_status rocfft_execution_info_create(rocfft_execution_info* info) {
  return morpho::rocfft::Create(__func__, info);
}

rocfft_status rocfft_execution_info_destroy(rocfft_execution_info info) {
  return morpho::rocfft::Destroy(__func__, info);
}

rocfft_status rocfft_execution_info_set_work_buffer(rocfft_execution_info info,
                                                    void* work_buffer,
                                                    size_t size_in_bytes) {
  return Call(
      __func__,
      [&]() -> Outcome {
        if (info == nullptr) return NullArgument();
        if (work_buffer == nullptr)
          return {rocfft_status_invalid_work_buffer, "the work buffer is null"};
        info->execution.work = work_buffer;
        info->execution.work_bytes = size_in_bytes;
        OfCurrentDevice(*info).work = work_buffer;
        OfCurrentDevice(*info).work_bytes = size_in_bytes;
        return {};
      },
      "info", info, "work_buffer", work_buffer, "size_in_bytes", size_in_bytes);
}

rocfft_status rocfft_execution_info_set_stream(rocfft_execution_info info,
                                               void* stream) {
  return Call(
      __func__,
      [&] {
        if (info == nullptr) return NullArgument();
        info->execution.stream = OfCurrentDevice(*info).stream = stream;
        return Outcome();
      },
      "info", info, "stream", stream);
}

rocfft_status rocfft_execution_info_set_load_callback(
    rocfft_execution_info info, void** cb_functions, void** cb_data,
    size_t shared_mem_bytes) {
  return SetCallback(__func__, info, &morpho::Execution::load, cb_functions,
                     cb_data, shared_mem_bytes);
}

rocfft_status rocfft_execution_info_set_store_callback(
    rocfft_execution_info info, void** cb_functions, void** cb_data,
    size_t shared_mem_bytes) {
  return SetCallback(__func__, info, &morpho::Execution::store, cb_functions,
                     cb_data, shared_mem_bytes);
}

rocfft_status rocfft_execution_info_set_load_callback_data(
    rocfft_execution_info info, void** cb_data, size_t count) {
  return SetData(__func__, info, &morpho::Execution::load, cb_data, count);
}

rocfft_status rocfft_execution_info_set_store_callback_data(
    rocfft_execution_info info, void** cb_data, size_t count) {
  return SetData(__func__, info, &morpho::Execution::store, cb_data, count);
}
