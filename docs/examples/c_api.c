/* Morpho's C API, on whichever device MORPHO_DEVICE picks. */

#include <morpho.h>
#include <stdio.h>

int main(void) {
  float numbers[6] = {1, 2, 3, 4};
  const int64_t shape[] = {4};
  const morpho_problem problem = {.size = sizeof(problem),
                                  .rank = 1,
                                  .shape = shape,
                                  .domain = MORPHO_REAL,
                                  .in_place = 1};
  const int device = MORPHO_CURRENT_DEVICE;
  morpho_plan* plan = NULL;
  void* data = NULL;
  if (morpho_plan_create(&problem, &plan) ||
      morpho_memory_allocate(sizeof(numbers), device, &data) ||
      morpho_copy_to_device(data, numbers, sizeof(numbers), device) ||
      morpho_plan_execute(plan, data, data, NULL) ||
      morpho_copy_to_host(numbers, data, sizeof(numbers), device)) {
    puts(morpho_last_error());
  }
  morpho_memory_free(data);
  morpho_plan_destroy(plan);
  printf("the sum is %g\n", numbers[0]);
  return numbers[0] == 10 ? 0 : 1;
}
