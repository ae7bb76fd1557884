/* A call of each library that fails, in a program that has no C++ of its own.
 */

#include <hipfft/hipfft.h>
#include <morpho.h>
#include <rocfft/rocfft.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  const int64_t shape[] = {-1};
  const size_t length = (size_t)1 << 50;
  const morpho_problem problem = {
      .size = sizeof(problem), .rank = 1, .shape = shape};
  morpho_plan* plan = NULL;
  rocfft_plan roc = NULL;
  hipfftHandle hip = NULL;
  int refusals = 0;
  refusals += morpho_plan_create(&problem, &plan) == MORPHO_INVALID_ARGUMENT &&
              strstr(morpho_last_error(), "length -1") != NULL;
  rocfft_setup();
  refusals += rocfft_plan_create(&roc, rocfft_placement_inplace,
                                 rocfft_transform_type_complex_forward,
                                 rocfft_precision_single, 1, &length, 1,
                                 NULL) != rocfft_status_success;
  refusals += hipfftPlan3d(&hip, 1 << 30, 1 << 30, 1 << 30, HIPFFT_C2C) !=
              HIPFFT_SUCCESS;
  rocfft_cleanup();
  printf("%d of 3 calls were refused\n", refusals);
  return refusals == 3 ? 0 : 1;
}
