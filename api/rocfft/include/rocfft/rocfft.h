/* rocFFT's interface, as Morpho provides it in librocfft.so.0. The manual's
 * page on moving from rocFFT lists every difference.
 *
 * Lengths and strides are fastest first, and count elements of their own side's
 * type. Forward has the negative exponent, and neither direction normalises.
 * Arrays and objects that are passed in are copied. Destroying null is fine. */

#ifndef MORPHO_ROCFFT_ROCFFT_H_
#define MORPHO_ROCFFT_ROCFFT_H_

#include <stddef.h>

#include "rocfft-export.h"
#include "rocfft-version.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rocfft_plan_t* rocfft_plan;
typedef struct rocfft_plan_description_t* rocfft_plan_description;
typedef struct rocfft_execution_info_t* rocfft_execution_info;
typedef struct rocfft_field_t* rocfft_field;
typedef struct rocfft_brick_t* rocfft_brick;

typedef enum rocfft_status_e {
  rocfft_status_success,
  rocfft_status_failure,
  rocfft_status_invalid_arg_value,
  rocfft_status_invalid_dimensions,
  rocfft_status_invalid_array_type,
  rocfft_status_invalid_strides,
  rocfft_status_invalid_distance,
  rocfft_status_invalid_offset,
  rocfft_status_invalid_work_buffer
} rocfft_status;

typedef enum rocfft_transform_type_e {
  rocfft_transform_type_complex_forward,
  rocfft_transform_type_complex_inverse,
  rocfft_transform_type_real_forward,
  rocfft_transform_type_real_inverse
} rocfft_transform_type;

typedef enum rocfft_precision_e {
  rocfft_precision_single,
  rocfft_precision_double,
  rocfft_precision_half
} rocfft_precision;

typedef enum rocfft_result_placement_e {
  rocfft_placement_inplace,
  rocfft_placement_notinplace
} rocfft_result_placement;

/* A Hermitian array has lengths[0] / 2 + 1 elements along dimension 0. */
typedef enum rocfft_array_type_e {
  rocfft_array_type_complex_interleaved,
  rocfft_array_type_complex_planar,
  rocfft_array_type_real,
  rocfft_array_type_hermitian_interleaved,
  rocfft_array_type_hermitian_planar,
  rocfft_array_type_unset
} rocfft_array_type;

typedef enum rocfft_comm_type_e {
  rocfft_comm_none,
  rocfft_comm_mpi
} rocfft_comm_type;

/* The first setup reads the ROCFFT_ variables, and the cleanup that matches it
 * undoes that. Only the cache functions need them. */
ROCFFT_EXPORT rocfft_status rocfft_setup(void);
ROCFFT_EXPORT rocfft_status rocfft_cleanup(void);

/* 30 bytes suffice. */
ROCFFT_EXPORT rocfft_status rocfft_get_version_string(char* buffer,
                                                      size_t bytes);

/* Plans and compiles for the current device. A real transform takes the lengths
 * of its real side. A null description means packed, interleaved arrays. */
ROCFFT_EXPORT rocfft_status rocfft_plan_create(
    rocfft_plan* plan, rocfft_result_placement placement,
    rocfft_transform_type transform_type, rocfft_precision precision,
    size_t dimensions, const size_t* lengths, size_t number_of_transforms,
    rocfft_plan_description description);
ROCFFT_EXPORT rocfft_status rocfft_plan_destroy(rocfft_plan plan);

/* What the plan needs on the current device; often 0. */
ROCFFT_EXPORT rocfft_status
rocfft_plan_get_work_buffer_size(rocfft_plan plan, size_t* size_in_bytes);

/* Describes the plan on stdout. */
ROCFFT_EXPORT rocfft_status rocfft_plan_get_print(rocfft_plan plan);

/* Enqueues the transform. Each list has one device pointer, two if planar, or
 * one for each brick. In place, `out_buffer` is not read. `info` may be null.
 */
ROCFFT_EXPORT rocfft_status rocfft_execute(rocfft_plan plan, void* in_buffer[],
                                           void* out_buffer[],
                                           rocfft_execution_info info);

ROCFFT_EXPORT rocfft_status
rocfft_plan_description_create(rocfft_plan_description* description);
ROCFFT_EXPORT rocfft_status
rocfft_plan_description_destroy(rocfft_plan_description description);

/* A finite number that multiplies the result. */
ROCFFT_EXPORT rocfft_status rocfft_plan_description_set_scale_factor(
    rocfft_plan_description description, double scale_factor);

/* Null arrays and distances of 0 leave what was set before, or the default. A
 * planar side has two offsets. */
ROCFFT_EXPORT rocfft_status rocfft_plan_description_set_data_layout(
    rocfft_plan_description description, rocfft_array_type in_array_type,
    rocfft_array_type out_array_type, const size_t* in_offsets,
    const size_t* out_offsets, size_t in_strides_size, const size_t* in_strides,
    size_t in_distance, size_t out_strides_size, const size_t* out_strides,
    size_t out_distance);

/* A box [lower, upper) of one side, on a device. Each list has `dim` entries:
 * the transform's dimensions, and then the batch. */
ROCFFT_EXPORT rocfft_status rocfft_brick_create(rocfft_brick* brick,
                                                const size_t* field_lower,
                                                const size_t* field_upper,
                                                const size_t* brick_stride,
                                                size_t dim, int device_id);
ROCFFT_EXPORT rocfft_status rocfft_brick_destroy(rocfft_brick brick);

/* The bricks that this process has of one side, in the order of their pointers.
 */
ROCFFT_EXPORT rocfft_status rocfft_field_create(rocfft_field* field);
ROCFFT_EXPORT rocfft_status rocfft_field_destroy(rocfft_field field);
ROCFFT_EXPORT rocfft_status rocfft_field_add_brick(rocfft_field field,
                                                   rocfft_brick brick);

/* A field replaces its side's layout. A plan with one waits for its result. */
ROCFFT_EXPORT rocfft_status rocfft_plan_description_add_infield(
    rocfft_plan_description description, rocfft_field field);
ROCFFT_EXPORT rocfft_status rocfft_plan_description_add_outfield(
    rocfft_plan_description description, rocfft_field field);

/* `comm_handle` points to an MPI_Comm, which is duplicated. All of its ranks
 * make this call, and create and execute plans, together. */
ROCFFT_EXPORT rocfft_status
rocfft_plan_description_set_comm(rocfft_plan_description description,
                                 rocfft_comm_type comm_type, void* comm_handle);

/* A callback that is linked into the kernels: a function with C linkage, in up
 * to 8 MiB of LLVM bitcode or SPIR-V, which is copied. Null clears it. */
ROCFFT_EXPORT rocfft_status rocfft_plan_description_set_load_callback(
    rocfft_plan_description description, const char* symbol_name,
    const void* bitcode_data, size_t bitcode_len_bytes,
    size_t shared_mem_bytes);
ROCFFT_EXPORT rocfft_status rocfft_plan_description_set_store_callback(
    rocfft_plan_description description, const char* symbol_name,
    const void* bitcode_data, size_t bitcode_len_bytes,
    size_t shared_mem_bytes);
ROCFFT_EXPORT rocfft_status rocfft_execution_info_set_load_callback_data(
    rocfft_execution_info info, void** cb_data, size_t count);
ROCFFT_EXPORT rocfft_status rocfft_execution_info_set_store_callback_data(
    rocfft_execution_info info, void** cb_data, size_t count);

ROCFFT_EXPORT rocfft_status
rocfft_execution_info_create(rocfft_execution_info* info);
ROCFFT_EXPORT rocfft_status
rocfft_execution_info_destroy(rocfft_execution_info info);

/* For the current device. Without one, each execution finds its own. */
ROCFFT_EXPORT rocfft_status rocfft_execution_info_set_work_buffer(
    rocfft_execution_info info, void* work_buffer, size_t size_in_bytes);

/* `stream` is the hipStream_t itself. */
ROCFFT_EXPORT rocfft_status
rocfft_execution_info_set_stream(rocfft_execution_info info, void* stream);

/* Entry 0 of `cb_functions` is a device function that is called once for each
 * element, instead of reading or writing it; null clears it. With T the type of
 * an element, it is
 *   T load(T* buffer, size_t offset, void* cb_data, void* unused)
 *   void store(T* buffer, size_t offset, T element, void* cb_data, void*
 * unused) `shared_mem_bytes` must be 0. */
ROCFFT_EXPORT rocfft_status rocfft_execution_info_set_load_callback(
    rocfft_execution_info info, void** cb_functions, void** cb_data,
    size_t shared_mem_bytes);
ROCFFT_EXPORT rocfft_status rocfft_execution_info_set_store_callback(
    rocfft_execution_info info, void** cb_functions, void** cb_data,
    size_t shared_mem_bytes);

/* The process's compiled kernels as bytes, which the second function frees and
 * the third adds to a process. */
ROCFFT_EXPORT rocfft_status rocfft_cache_serialize(void** buffer,
                                                   size_t* buffer_len_bytes);
ROCFFT_EXPORT rocfft_status rocfft_cache_buffer_free(void* buffer);
ROCFFT_EXPORT rocfft_status rocfft_cache_deserialize(const void* buffer,
                                                     size_t buffer_len_bytes);

#ifdef __cplusplus
}
#endif

#endif /* MORPHO_ROCFFT_ROCFFT_H_ */
