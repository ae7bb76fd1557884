/* A forward transform by rocFFT's interface, and the inverse by hipFFT's. Host
 * memory suits the simulator: run this with MORPHO_DEVICE=sim. */

#include <hipfft/hipfftXt.h>
#include <rocfft/rocfft.h>
#include <stdio.h>

int main(void) {
  float numbers[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  void* data = numbers;
  const size_t length = 4;

  rocfft_plan forward;
  rocfft_setup();
  rocfft_plan_create(&forward, rocfft_placement_inplace,
                     rocfft_transform_type_complex_forward,
                     rocfft_precision_single, 1, &length, 1, NULL);
  rocfft_execute(forward, &data, NULL, NULL);
  rocfft_plan_destroy(forward);
  rocfft_cleanup();

  hipfftHandle inverse;
  hipfftPlan1d(&inverse, 4, HIPFFT_C2C, 1);
  hipfftXtExec(inverse, data, data, HIPFFT_BACKWARD);
  hipfftDestroy(inverse);

  printf("8 came back as %g\n", numbers[7]);
  return numbers[7] == 4 * 8 ? 0 : 1;
}
