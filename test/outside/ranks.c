/* Transforms across the ranks of whichever MPI it is built with. */

#include <complex.h>
#include <hipfft/hipfftMp.h>
#include <math.h>
#include <morpho.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                        \
  if (!(condition)) {                                             \
    printf("line %d fails: %s\n", __LINE__, morpho_last_error()); \
    MPI_Abort(MPI_COMM_WORLD, 1);                                 \
  }

/* On two ranks, large enough for messages to go in chunks. */
enum { kRows = 1200, kColumns = 768, kDevice = MORPHO_CURRENT_DEVICE };

static const int64_t kShape[] = {kRows, kColumns};
static MPI_Comm world;
static int rank, ranks;

/* A slab of this rank's, on the host and on its device. */
typedef struct {
  int64_t lower[2], upper[2];
  size_t bytes;
  float complex* host;
  void* device;
} Slab;

typedef float complex Field(int64_t row, int64_t column);

static float complex Wave(int64_t row, int64_t column) {
  return (float complex)cexp(
      2 * I * acos(-1) *
      (701.0 * (double)row / kRows + 500.0 * (double)column / kColumns));
}
static float complex Peak(int64_t row, int64_t column) {
  return row == 701 && column == 500 ? 1 : 0;
}

/* Gives the device `field`, or else returns how far from it the device is. */
static float Visit(Slab* slab, Field* field, int gives, float scale) {
  float complex* place = slab->host;
  float distance = 0;
  REQUIRE(!morpho_copy_to_host(place, slab->device, slab->bytes, kDevice));
  for (int64_t row = slab->lower[0]; row < slab->upper[0]; ++row) {
    for (int64_t column = slab->lower[1]; column < slab->upper[1]; ++column) {
      const float apart = cabsf(*place * scale - field(row, column));
      if (!(apart <= distance)) distance = isnan(apart) ? INFINITY : apart;
      *place++ = field(row, column);
    }
  }
  if (gives)
    REQUIRE(
        !morpho_copy_to_device(slab->device, slab->host, slab->bytes, kDevice));
  return distance;
}

static Slab SlabOf(const morpho_problem* problem, int axis) {
  Slab slab;
  REQUIRE(!morpho_split_evenly(problem, 0, &axis, ranks, rank, slab.lower,
                               slab.upper));
  slab.bytes =
      8 * (slab.upper[0] - slab.lower[0]) * (slab.upper[1] - slab.lower[1]);
  slab.host = malloc(slab.bytes);
  REQUIRE(!morpho_memory_allocate(slab.bytes, kDevice, &slab.device));
  return slab;
}

int main(void) {
  const float unit = 1.0F / (kRows * kColumns);
  MPI_Init(NULL, NULL);
  world = MPI_COMM_WORLD;
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &ranks);
  REQUIRE(ranks > 1);
  morpho_problem problem = {
      .size = sizeof(problem), .rank = 2, .shape = kShape};
  Slab signal = SlabOf(&problem, 0), result = SlabOf(&problem, 0),
       spectrum = SlabOf(&problem, 1);
  const morpho_brick rows = {signal.lower, signal.upper, NULL, kDevice};
  const morpho_brick columns = {spectrum.lower, spectrum.upper, NULL, kDevice};
  const morpho_distribution slabs = {sizeof(slabs), 1,     &rows, 1,
                                     &columns,      &world};
  const void* input = signal.device;
  const void* filter = spectrum.device;
  Visit(&signal, Wave, 1, 1);

  morpho_field_plan* plan;
  problem.scale = rank == 1 ? 2 : 1;
  REQUIRE(morpho_field_plan_create(&problem, &slabs, &plan) ==
          MORPHO_INVALID_ARGUMENT);
  REQUIRE(strstr(morpho_last_error(), "another problem"));
  problem.scale = unit;
  REQUIRE(!morpho_field_plan_create(&problem, &slabs, &plan));
  REQUIRE(morpho_field_plan_execute(plan, rank == 1 ? NULL : &input,
                                    &spectrum.device, 0, NULL));
  REQUIRE(!morpho_field_plan_execute(plan, &input, &spectrum.device, 0, NULL));
  REQUIRE(Visit(&spectrum, Peak, 0, 1) < 1e-5);
  morpho_field_plan_destroy(plan);

  morpho_field_convolution* convolution;
  problem.scale = 1;
  REQUIRE(!morpho_field_convolution_create(&problem, &slabs, MORPHO_COMPLEX,
                                           &convolution));
  REQUIRE(!morpho_field_convolution_execute(convolution, &input, &filter,
                                            &result.device, 0, NULL));
  REQUIRE(Visit(&result, Wave, 0, 1) < 1e-5);
  morpho_field_convolution_destroy(convolution);

  hipfftHandle handle;
  REQUIRE(!hipfftCreate(&handle) &&
          !hipfftMpAttachComm(handle, HIPFFT_COMM_MPI, &world));
  REQUIRE(!hipfftMakePlan2d(handle, kRows, kColumns, HIPFFT_C2C, NULL));
  REQUIRE(!hipfftXtExec(handle, signal.device, result.device, HIPFFT_FORWARD));
  REQUIRE(Visit(&result, Peak, 0, unit) < 1e-5);
  hipfftDestroy(handle);
  free(signal.host);
  free(result.host);
  free(spectrum.host);
  return MPI_Finalize();
}
