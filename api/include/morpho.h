/* Morpho's C API, in libmorpho.so. It mirrors the C++ API, whose headers in
 * morpho/ say more about each name.
 *
 *   const int64_t shape[] = {batch, 4096};
 *   const int axes[] = {1};
 *   const morpho_problem problem = {.size = sizeof(problem), .rank = 2,
 *       .shape = shape, .axis_count = 1, .axes = axes};
 *   morpho_plan* plan;
 *   if (morpho_plan_create(&problem, &plan) ||
 *       morpho_plan_execute(plan, input, output, NULL))
 *     puts(morpho_last_error());
 *
 * In every struct zero is the default, and `size` is the struct's own as the
 * caller compiled it. Later releases only add members at the end, so a program
 * keeps working with them. Nothing that is passed in is kept after the call. */

#ifndef MORPHO_H_
#define MORPHO_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* 0 for success. Other values are those of absl::StatusCode, and these are the
 * usual ones. */
typedef int morpho_status;
enum {
  MORPHO_OK = 0,
  MORPHO_INVALID_ARGUMENT = 3,
  MORPHO_RESOURCE_EXHAUSTED = 8,
  MORPHO_OUT_OF_RANGE = 11,
  MORPHO_UNIMPLEMENTED = 12,
  MORPHO_INTERNAL = 13,
  MORPHO_UNAVAILABLE = 14
};

/* Why the calling thread's last call failed. It is valid until the next one
 * does. */
const char* morpho_last_error(void);

/* As in "1.2.3". */
const char* morpho_version(void);

/* Frees the text or bytes that a function returned. Null is fine. */
void morpho_free(void* bytes);

/* Plans: morpho/fft.h */

enum { MORPHO_F32, MORPHO_F64, MORPHO_F16, MORPHO_BF16 };
enum { MORPHO_COMPLEX, MORPHO_REAL };
enum { MORPHO_FORWARD, MORPHO_INVERSE };
enum { MORPHO_BALANCE, MORPHO_MIN_BUFFER, MORPHO_MAX_FUSION };
enum {
  MORPHO_DCT1,
  MORPHO_DCT2,
  MORPHO_DCT3,
  MORPHO_DCT4,
  MORPHO_DST1,
  MORPHO_DST2,
  MORPHO_DST3,
  MORPHO_DST4
};
enum { MORPHO_INPUT_PRECISION, MORPHO_INPUT_INT8, MORPHO_INPUT_INT16 };
enum { MORPHO_NO_MEASURE, MORPHO_MAGNITUDE, MORPHO_POWER };

typedef struct morpho_problem {
  size_t size;
  /* The shape of the signal, slowest axis first. */
  size_t rank;
  const int64_t* shape;
  /* The axes to transform; none means all. */
  size_t axis_count;
  const int* axes;
  int precision;
  int domain;
  int direction;
  int strategy;
  /* Multiplies the result; 0 means 1. */
  double scale;
  /* `rank` of each, in elements; null means packed. */
  const int64_t* input_strides;
  const int64_t* output_strides;
  int64_t input_offset;
  int64_t output_offset;
  /* Text, or null. */
  const char* tuning_file;
  const char* load_callback;
  const char* store_callback;
  /* Each is true unless 0. */
  int input_planar;
  int output_planar;
  int in_place;
  int may_destroy_input;
  int64_t compile_on_first_use;
  /* Padding and cropping: `rank` of each; null means the whole, from 0. */
  const int64_t* input_shape;
  const int64_t* output_shape;
  const int64_t* input_first;
  const int64_t* output_first;
  /* Cosines or sines, with MORPHO_REAL: one for each axis, or one for all. */
  size_t basis_count;
  const int* bases;
  int input_type;
  int measure;
  /* Weights along one axis; null means the last. */
  size_t window_count;
  const double* window;
  const int* window_axis;
  /* The most work memory that the plan may need; null means no limit. */
  const size_t* work_limit;
} morpho_problem;

typedef struct morpho_execution {
  size_t size;
  /* A hipStream_t. */
  void* stream;
  void* work;
  size_t work_bytes;
  const void* input_imaginary;
  void* output_imaginary;
  /* Device functions, and the data of callbacks of either form. */
  void* load_function;
  void* load_user;
  void* store_function;
  void* store_user;
} morpho_execution;

typedef struct morpho_plan morpho_plan;

/* `*plan` is null after a failure, and destroying null is fine. */
morpho_status morpho_plan_create(const morpho_problem* problem,
                                 morpho_plan** plan);
void morpho_plan_destroy(morpho_plan* plan);

morpho_status morpho_plan_work_bytes(const morpho_plan* plan, size_t* bytes);

/* Enqueues the transform. `execution` may be null. */
morpho_status morpho_plan_execute(const morpho_plan* plan, const void* input,
                                  void* output,
                                  const morpho_execution* execution);

/* `*text` is for people to read, and then for morpho_free(). */
morpho_status morpho_plan_describe(const morpho_plan* plan, char** text);

/* The plans that are alive, and those of them that share nothing. */
morpho_status morpho_count_plans(size_t* total, size_t* unique);

/* Convolutions: morpho/convolution.h */

enum { MORPHO_FULL, MORPHO_SAME, MORPHO_VALID, MORPHO_CAUSAL, MORPHO_CIRCULAR };

typedef struct morpho_convolution_problem {
  size_t size;
  /* The shape of the signal, slowest axis first. */
  size_t rank;
  const int64_t* shape;
  /* The axes to convolve; none means all. */
  size_t axis_count;
  const int* axes;
  /* `rank` of each, or null for the default. */
  const int64_t* filter_shape;
  const int64_t* period;
  const int64_t* input_strides;
  const int64_t* filter_strides;
  const int64_t* output_strides;
  /* Multiplies the result; 0 means 1. */
  double scale;
  int mode;
  int precision;
  int domain;
  int input_type;
  int strategy;
  /* Each is true unless 0. */
  int correlate;
  int in_place;
  int compile_on_first_use;
} morpho_convolution_problem;

typedef struct morpho_convolution morpho_convolution;

/* `*convolution` is null after a failure, and destroying null is fine. */
morpho_status morpho_convolution_create(
    const morpho_convolution_problem* problem,
    morpho_convolution** convolution);
void morpho_convolution_destroy(morpho_convolution* convolution);
/* `shape` has room for the problem's rank. */
morpho_status morpho_convolution_output_shape(
    const morpho_convolution* convolution, int64_t* shape);
morpho_status morpho_convolution_spectrum_bytes(
    const morpho_convolution* convolution, size_t* bytes);
morpho_status morpho_convolution_work_bytes(
    const morpho_convolution* convolution, size_t* bytes);
/* These two enqueue. `execution` may be null. */
morpho_status morpho_convolution_prepare_filter(
    const morpho_convolution* convolution, const void* filter, void* spectrum,
    const morpho_execution* execution);
morpho_status morpho_convolution_execute(const morpho_convolution* convolution,
                                         const void* input,
                                         const void* spectrum, void* output,
                                         const morpho_execution* execution);
morpho_status morpho_convolution_describe(const morpho_convolution* convolution,
                                          char** text);

/* Groups: morpho/group.h */

/* A `stride` of 0 means 1, and a `distance` of 0 that the next transform
 * follows. Members come in arrays, so these two structs have no size and will
 * never grow. */
typedef struct morpho_member_layout {
  int64_t offset;
  int64_t stride;
  int64_t distance;
} morpho_member_layout;

typedef struct morpho_member {
  int64_t length;
  int64_t count;
  morpho_member_layout input;
  morpho_member_layout output;
  /* Multiplies its result; 0 means 1. */
  double scale;
} morpho_member;

typedef struct morpho_group_problem {
  size_t size;
  size_t member_count;
  const morpho_member* members;
  int precision;
  int domain;
  int direction;
  /* Each is true unless 0. The first makes each member begin where the one
   * before it ends, whatever its offsets say. */
  int consecutive;
  int in_place;
  int compile_on_first_use;
} morpho_group_problem;

typedef struct morpho_group morpho_group;

/* `*group` is null after a failure, and destroying null is fine. */
morpho_status morpho_group_create(const morpho_group_problem* problem,
                                  morpho_group** group);
void morpho_group_destroy(morpho_group* group);
morpho_status morpho_group_work_bytes(const morpho_group* group, size_t* bytes);
/* It enqueues. `execution` may be null. */
morpho_status morpho_group_execute(const morpho_group* group, const void* input,
                                   void* output,
                                   const morpho_execution* execution);
morpho_status morpho_group_describe(const morpho_group* group, char** text);

/* Non-uniform transforms: morpho/nufft.h */

typedef struct morpho_nufft_problem {
  size_t size;
  /* `modes` may be null for type 3. */
  size_t rank;
  const int64_t* modes;
  /* For these two, 0 means 1 and 1e-6. */
  int64_t batch;
  double tolerance;
  double oversampling;
  int type;
  int sign;
  int precision;
  int domain;
  /* Each is true unless 0. */
  int double_points;
  int fft_order;
} morpho_nufft_problem;

typedef struct morpho_nufft morpho_nufft;

/* `*nufft` is null after a failure, and destroying null is fine. */
morpho_status morpho_nufft_create(const morpho_nufft_problem* problem,
                                  morpho_nufft** nufft);
void morpho_nufft_destroy(morpho_nufft* nufft);
/* `points` has an array for each axis, and so has `targets`, or is null. */
morpho_status morpho_nufft_set_points(morpho_nufft* nufft, int64_t count,
                                      const void* const* points,
                                      int64_t target_count,
                                      const void* const* targets, void* stream);
morpho_status morpho_nufft_work_bytes(const morpho_nufft* nufft, size_t* bytes);
/* They enqueue. `execution` may be null. */
morpho_status morpho_nufft_execute(const morpho_nufft* nufft, const void* input,
                                   void* output,
                                   const morpho_execution* execution);
morpho_status morpho_nufft_execute_adjoint(const morpho_nufft* nufft,
                                           const void* input, void* output,
                                           void* stream);
morpho_status morpho_nufft_describe(const morpho_nufft* nufft, char** text);

/* Graphs: morpho/graph.h */

enum {
  MORPHO_STORAGE_F32,
  MORPHO_STORAGE_F64,
  MORPHO_STORAGE_F16,
  MORPHO_STORAGE_BF16,
  MORPHO_STORAGE_INT8,
  MORPHO_STORAGE_INT16,
  MORPHO_STORAGE_INT32,
  MORPHO_STORAGE_INT64,
  MORPHO_STORAGE_UINT8,
  MORPHO_STORAGE_UINT16,
  MORPHO_STORAGE_UINT32,
  MORPHO_STORAGE_UINT64,
  MORPHO_STORAGE_BOOL
};

enum {
  MORPHO_OPERATION_NEGATE,
  MORPHO_OPERATION_CONJUGATE,
  MORPHO_OPERATION_REAL,
  MORPHO_OPERATION_IMAGINARY,
  MORPHO_OPERATION_ABSOLUTE,
  MORPHO_OPERATION_NORM,
  MORPHO_OPERATION_ANGLE,
  MORPHO_OPERATION_SQUARE_ROOT,
  MORPHO_OPERATION_EXP,
  MORPHO_OPERATION_LOG,
  MORPHO_OPERATION_SINE,
  MORPHO_OPERATION_COSINE,
  MORPHO_OPERATION_TANH,
  MORPHO_OPERATION_ADD,
  MORPHO_OPERATION_SUBTRACT,
  MORPHO_OPERATION_MULTIPLY,
  MORPHO_OPERATION_DIVIDE,
  MORPHO_OPERATION_POWER,
  MORPHO_OPERATION_MINIMUM,
  MORPHO_OPERATION_MAXIMUM,
  MORPHO_OPERATION_LESS,
  MORPHO_OPERATION_LESS_OR_EQUAL,
  MORPHO_OPERATION_EQUAL,
  MORPHO_OPERATION_WHERE,
  MORPHO_OPERATION_AND,
  MORPHO_OPERATION_OR,
  MORPHO_OPERATION_XOR,
  MORPHO_OPERATION_SHIFT_LEFT,
  MORPHO_OPERATION_SHIFT_RIGHT,
  MORPHO_OPERATION_FLOOR_DIVIDE,
  MORPHO_OPERATION_REMAINDER,
  MORPHO_OPERATION_FLOOR,
  MORPHO_OPERATION_ROUND,
  MORPHO_OPERATION_LOG1P,
  MORPHO_OPERATION_EXPM1,
  MORPHO_OPERATION_ERF
};

enum {
  MORPHO_REDUCTION_SUM,
  MORPHO_REDUCTION_MAXIMUM,
  MORPHO_REDUCTION_MINIMUM,
  MORPHO_REDUCTION_INDEX_OF_MAXIMUM,
  MORPHO_REDUCTION_INDEX_OF_MINIMUM,
  MORPHO_REDUCTION_VARIANCE,
  MORPHO_REDUCTION_STANDARD_DEVIATION
};

enum {
  MORPHO_BOUNDARY_NONE,
  MORPHO_BOUNDARY_ZERO,
  MORPHO_BOUNDARY_WRAP,
  MORPHO_BOUNDARY_REFLECT
};

typedef struct morpho_array_layout {
  size_t size;
  int storage;
  int domain;
  /* One for each axis; null for a packed array. */
  const int64_t* strides;
} morpho_array_layout;

/* Each list is null, or has `axis_count` entries. With no `axes`, all are
 * transformed. A scale of 0 is 1. */
typedef struct morpho_transform {
  size_t size;
  size_t axis_count;
  const int* axes;
  int domain;
  int direction;
  double scale;
  const int* bases;
  const int64_t* lengths;
  const int64_t* keep;
  const int64_t* input_first;
  const int64_t* output_first;
} morpho_transform;

typedef struct morpho_graph morpho_graph;
typedef struct morpho_graph_plan morpho_graph_plan;

/* An expression of one graph. */
typedef int morpho_node;

morpho_status morpho_graph_create(morpho_graph** graph);
void morpho_graph_destroy(morpho_graph* graph);

/* Each of these sets `*node`, or else returns an error and sets it to -1. */
morpho_status morpho_graph_input(morpho_graph* graph, size_t rank,
                                 const int64_t* shape,
                                 const morpho_array_layout* layout,
                                 morpho_node* node);
morpho_status morpho_graph_scalar(morpho_graph* graph, morpho_node* node);
morpho_status morpho_graph_constant(morpho_graph* graph, double real,
                                    double imaginary, morpho_node* node);
morpho_status morpho_graph_table(morpho_graph* graph, size_t rank,
                                 const int64_t* shape, int domain, size_t count,
                                 const double* numbers, morpho_node* node);
morpho_status morpho_graph_indices(morpho_graph* graph, int64_t count,
                                   morpho_node* node);
morpho_status morpho_graph_frequencies(morpho_graph* graph, int64_t count,
                                       morpho_node* node);
morpho_status morpho_graph_whole_indices(morpho_graph* graph, int64_t count,
                                         morpho_node* node);
morpho_status morpho_graph_whole_frequencies(morpho_graph* graph, int64_t count,
                                             morpho_node* node);
morpho_status morpho_graph_cast(morpho_graph* graph, morpho_node x, int storage,
                                morpho_node* node);
morpho_status morpho_graph_apply(morpho_graph* graph, int operation,
                                 size_t count, const morpho_node* operands,
                                 morpho_node* node);
morpho_status morpho_graph_transform(morpho_graph* graph, morpho_node x,
                                     const morpho_transform* transform,
                                     morpho_node* node);
morpho_status morpho_graph_convolve(morpho_graph* graph, morpho_node signal,
                                    morpho_node filter, int mode,
                                    size_t axis_count, const int* axes,
                                    int correlates, morpho_node* node);
morpho_status morpho_graph_slice(morpho_graph* graph, morpho_node x, int axis,
                                 int64_t first, int64_t count, int64_t step,
                                 int boundary, morpho_node* node);
morpho_status morpho_graph_arrange(morpho_graph* graph, morpho_node x,
                                   size_t rank, const int* axes,
                                   morpho_node* node);
morpho_status morpho_graph_reshape(morpho_graph* graph, morpho_node x,
                                   size_t rank, const int64_t* shape,
                                   morpho_node* node);
morpho_status morpho_graph_concatenate(morpho_graph* graph, size_t count,
                                       const morpho_node* parts, int axis,
                                       morpho_node* node);
morpho_status morpho_graph_stack(morpho_graph* graph, size_t count,
                                 const morpho_node* parts, int axis,
                                 morpho_node* node);
morpho_status morpho_graph_frames(morpho_graph* graph, morpho_node x, int axis,
                                  int64_t length, int64_t hop,
                                  morpho_node* node);
morpho_status morpho_graph_overlap_add(morpho_graph* graph, morpho_node x,
                                       int axis, int64_t hop,
                                       morpho_node* node);
morpho_status morpho_graph_sum(morpho_graph* graph, morpho_node x,
                               size_t axis_count, const int* axes, int keeps,
                               morpho_node* node);
morpho_status morpho_graph_reduce(morpho_graph* graph, morpho_node x,
                                  int reduction, size_t axis_count,
                                  const int* axes, int keeps, double correction,
                                  morpho_node* node);
morpho_status morpho_graph_gather(morpho_graph* graph, morpho_node x,
                                  size_t axis_count, const int* axes,
                                  const morpho_node* indices,
                                  morpho_node* node);
morpho_status morpho_graph_scatter(morpho_graph* graph, morpho_node x,
                                   size_t axis_count, const int* axes,
                                   const morpho_node* indices,
                                   morpho_node values, int adds,
                                   morpho_node* node);
morpho_status morpho_graph_contract(morpho_graph* graph, const char* subscripts,
                                    size_t count, const morpho_node* operands,
                                    morpho_node* node);
morpho_status morpho_graph_banded(morpho_graph* graph, morpho_node x, int axis,
                                  int64_t rows, size_t count,
                                  const double* matrix, morpho_node* node);

/* After an error here, the graph has no plan. */
morpho_status morpho_graph_output(morpho_graph* graph, morpho_node x,
                                  const morpho_array_layout* layout);

/* A plan needs its graph no longer. */
morpho_status morpho_graph_plan_create(const morpho_graph* graph,
                                       morpho_graph_plan** plan);
/* The same with those two fields of a morpho_problem. */
morpho_status morpho_graph_plan_create_within(const morpho_graph* graph,
                                              int strategy,
                                              const size_t* work_limit,
                                              morpho_graph_plan** plan);
morpho_status morpho_graph_plan_gradient(const morpho_graph_plan* plan,
                                         size_t input_count, const int* inputs,
                                         morpho_graph_plan** gradient);
void morpho_graph_plan_destroy(morpho_graph_plan* plan);
morpho_status morpho_graph_plan_work_bytes(const morpho_graph_plan* plan,
                                           size_t* bytes);
morpho_status morpho_graph_plan_passes(const morpho_graph_plan* plan,
                                       int* passes);
/* It enqueues. `execution` may be null. */
morpho_status morpho_graph_plan_execute(
    const morpho_graph_plan* plan, size_t input_count,
    const void* const* inputs, size_t output_count, void* const* outputs,
    size_t scalar_count, const double* scalars,
    const morpho_execution* execution);
morpho_status morpho_graph_plan_describe(const morpho_graph_plan* plan,
                                         char** text);
morpho_status morpho_graph_plan_precompile(const morpho_graph_plan* plan);

/* Devices: morpho/devices.h */

enum { MORPHO_CURRENT_DEVICE = -1 };

morpho_status morpho_device_count(int* count);
morpho_status morpho_current_device(int* device);

/* Device memory, for morpho_memory_free(). */
morpho_status morpho_memory_allocate(size_t bytes, int device, void** memory);
morpho_status morpho_memory_free(void* memory);

/* These two wait for the default stream, and return when the copy is done. */
morpho_status morpho_copy_to_device(void* to, const void* from, size_t bytes,
                                    int device);
morpho_status morpho_copy_to_host(void* to, const void* from, size_t bytes,
                                  int device);

morpho_status morpho_synchronize(void* stream, int device);

/* Bricks: morpho/bricks.h */

/* Each list has the problem's rank; null `strides` means packed. Bricks come in
 * arrays, so this struct has no size and will never grow. */
typedef struct morpho_brick {
  const int64_t* lower;
  const int64_t* upper;
  const int64_t* strides;
  int device;
} morpho_brick;

typedef struct morpho_distribution {
  size_t size;
  size_t input_count;
  const morpho_brick* input;
  size_t output_count;
  const morpho_brick* output;
  /* A pointer to an MPI_Comm, which is duplicated; null for a single process.
   */
  const void* mpi_comm;
} morpho_distribution;

/* Nor will this one. */
typedef struct morpho_device_execution {
  int device;
  void* stream;
  void* work;
  size_t work_bytes;
} morpho_device_execution;

typedef struct morpho_field_plan morpho_field_plan;

/* Fills `lower` and `upper` with the bounds of slab `index` of `count`, of the
 * output if `output` is true and otherwise of the input. `axis` may be null. */
morpho_status morpho_split_evenly(const morpho_problem* problem, int output,
                                  const int* axis, int count, int index,
                                  int64_t* lower, int64_t* upper);

morpho_status morpho_field_plan_create(const morpho_problem* problem,
                                       const morpho_distribution* distribution,
                                       morpho_field_plan** plan);
void morpho_field_plan_destroy(morpho_field_plan* plan);

morpho_status morpho_field_plan_work_bytes(const morpho_field_plan* plan,
                                           int device, size_t* bytes);

/* `inputs` and `outputs` have a pointer for each of this process's bricks. */
morpho_status morpho_field_plan_execute(const morpho_field_plan* plan,
                                        const void* const* inputs,
                                        void* const* outputs,
                                        size_t device_count,
                                        const morpho_device_execution* devices);

morpho_status morpho_field_plan_describe(const morpho_field_plan* plan,
                                         char** text);

typedef struct morpho_field_convolution morpho_field_convolution;

/* The output bricks are those of the spectrum, and `spectrum_domain` is
 * MORPHO_COMPLEX or MORPHO_REAL. */
morpho_status morpho_field_convolution_create(
    const morpho_problem* problem, const morpho_distribution* distribution,
    int spectrum_domain, morpho_field_convolution** convolution);
void morpho_field_convolution_destroy(morpho_field_convolution* convolution);
morpho_status morpho_field_convolution_work_bytes(
    const morpho_field_convolution* convolution, int device, size_t* bytes);
/* `outputs` has a pointer for each input brick. */
morpho_status morpho_field_convolution_execute(
    const morpho_field_convolution* convolution, const void* const* inputs,
    const void* const* spectra, void* const* outputs, size_t device_count,
    const morpho_device_execution* devices);
morpho_status morpho_field_convolution_describe(
    const morpho_field_convolution* convolution, char** text);

/* Headers for your own kernels: morpho/header.h */

typedef struct morpho_header_problem {
  size_t size;
  size_t rank;
  const int64_t* shape;
  const char* target;
  /* Null means "Fft". */
  const char* name;
  int precision;
  int domain;
  int threads;
  int elements;
  /* True unless 0. */
  int64_t natural;
} morpho_header_problem;

/* `*text` is for morpho_free(). */
morpho_status morpho_emit_header(const morpho_header_problem* problem,
                                 char** text);

/* The kernel cache and the logs: morpho/process.h */

morpho_status morpho_set_kernel_cache_policy(int reads, int writes,
                                             int uses_disk);

/* `*archive` is for morpho_free(). */
morpho_status morpho_export_kernel_cache(void** archive, size_t* bytes);
morpho_status morpho_import_kernel_cache(const void* archive, size_t bytes);

enum {
  MORPHO_LOG_TRACE,
  MORPHO_LOG_PLAN,
  MORPHO_LOG_BENCH,
  MORPHO_LOG_PROFILE,
  MORPHO_LOG_COMPILE,
  MORPHO_LOG_REGIONS
};

/* `sink` gets each text of `topic`, and `user`, until null replaces it. */
morpho_status morpho_set_log_sink(int topic,
                                  void (*sink)(const char* text, void* user),
                                  void* user);

#ifdef __cplusplus
}
#endif

#endif /* MORPHO_H_ */
