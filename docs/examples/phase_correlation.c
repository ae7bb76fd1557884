/* The shift between two signals, by a graph in C. Host memory suits the
 * simulator: run this with MORPHO_DEVICE=sim. */

#include <morpho.h>
#include <stdio.h>

int main(void) {
  const float first[8] = {5, 1, 2};
  const float second[8] = {0, 0, 0, 5, 1, 2};
  float peaks[8] = {0};
  const void* inputs[] = {first, second};
  void* outputs[] = {peaks};

  const int64_t shape[] = {8};
  const morpho_array_layout reals = {.size = sizeof(reals),
                                     .domain = MORPHO_REAL};
  const morpho_transform forward = {.size = sizeof(forward),
                                    .domain = MORPHO_REAL};
  const morpho_transform inverse = {.size = sizeof(inverse),
                                    .domain = MORPHO_REAL,
                                    .direction = MORPHO_INVERSE,
                                    .scale = 1.0 / 8};
  morpho_graph* graph = NULL;
  morpho_graph_plan* plan = NULL;
  morpho_node x[2];
  if (morpho_graph_create(&graph) ||
      morpho_graph_input(graph, 1, shape, &reals, &x[0]) ||
      morpho_graph_input(graph, 1, shape, &reals, &x[1]) ||
      morpho_graph_transform(graph, x[0], &forward, &x[0]) ||
      morpho_graph_transform(graph, x[1], &forward, &x[1]) ||
      morpho_graph_apply(graph, MORPHO_OPERATION_CONJUGATE, 1, x, &x[0]) ||
      morpho_graph_apply(graph, MORPHO_OPERATION_MULTIPLY, 2, x, &x[0]) ||
      morpho_graph_apply(graph, MORPHO_OPERATION_ABSOLUTE, 1, x, &x[1]) ||
      morpho_graph_apply(graph, MORPHO_OPERATION_DIVIDE, 2, x, &x[0]) ||
      morpho_graph_transform(graph, x[0], &inverse, &x[0]) ||
      morpho_graph_output(graph, x[0], &reals) ||
      morpho_graph_plan_create(graph, &plan) ||
      morpho_graph_plan_execute(plan, 2, inputs, 1, outputs, 0, NULL, NULL)) {
    puts(morpho_last_error());
  }
  morpho_graph_plan_destroy(plan);
  morpho_graph_destroy(graph);
  printf("the peak at a shift of 3 is %g\n", peaks[3]);
  return peaks[3] > 0.9999F && peaks[3] < 1.0001F ? 0 : 1;
}
