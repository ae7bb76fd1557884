#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "morpho.h"

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Complex = std::complex<double>;

class CTest : public testing::Test {
 protected:
  void SetUp() override { setenv("MORPHO_DEVICE", "sim", /*replace=*/1); }
  void TearDown() override { morpho_plan_destroy(plan); }

  const int64_t shape[2] = {1, 4};
  morpho_problem problem = {.size = sizeof(problem),
                            .rank = 2,
                            .shape = shape,
                            .precision = MORPHO_F64};
  morpho_plan* plan = nullptr;
};

// Programs that were compiled against any release depend on these.
static_assert(offsetof(morpho_problem, scale) == 56 &&
              offsetof(morpho_problem, compile_on_first_use) == 136);
static_assert(offsetof(morpho_execution, store_user) == 72);
static_assert(offsetof(morpho_problem, window_axis) == 216 &&
              offsetof(morpho_convolution_problem, compile_on_first_use) ==
                  116);
static_assert(sizeof(morpho_member) == 72 &&
              offsetof(morpho_group_problem, compile_on_first_use) == 44);

TEST_F(CTest, RunsAGraphAndNamesWhatIsWrongWithOne) {
  morpho_graph* graph = nullptr;
  ASSERT_EQ(morpho_graph_create(&graph), MORPHO_OK);
  const morpho_array_layout doubles = {.size = sizeof(doubles),
                                       .storage = MORPHO_STORAGE_F64,
                                       .domain = MORPHO_REAL};
  morpho_node nodes[2];
  morpho_node wrong = 0;
  ASSERT_EQ(morpho_graph_input(graph, 2, shape, &doubles, &nodes[0]),
            MORPHO_OK);
  ASSERT_EQ(morpho_graph_indices(graph, 3, &nodes[1]), MORPHO_OK);
  EXPECT_EQ(morpho_graph_apply(graph, MORPHO_OPERATION_ADD, 2, nodes, &wrong),
            MORPHO_INVALID_ARGUMENT);
  EXPECT_THAT(morpho_last_error(), HasSubstr("add: the shapes (1, 4) and (3)"));
  EXPECT_EQ(morpho_graph_output(graph, wrong, &doubles),
            MORPHO_INVALID_ARGUMENT);
  EXPECT_THAT(morpho_last_error(), HasSubstr("no node -1"));
  EXPECT_EQ(morpho_graph_apply(graph, 99, 2, nodes, &wrong),
            MORPHO_INVALID_ARGUMENT);
  EXPECT_EQ(morpho_graph_apply(graph, MORPHO_OPERATION_ADD, 2, nullptr, &wrong),
            MORPHO_INVALID_ARGUMENT);
  EXPECT_EQ(morpho_graph_scalar(nullptr, &wrong), MORPHO_INVALID_ARGUMENT);

  const int last = -1;
  ASSERT_EQ(morpho_graph_frames(graph, nodes[0], 1, 2, 1, nodes), MORPHO_OK);
  ASSERT_EQ(morpho_graph_sum(graph, nodes[0], 1, &last, 0, nodes), MORPHO_OK);
  ASSERT_EQ(morpho_graph_scalar(graph, &nodes[1]), MORPHO_OK);
  ASSERT_EQ(morpho_graph_apply(graph, MORPHO_OPERATION_POWER, 2, nodes, nodes),
            MORPHO_OK);
  ASSERT_EQ(morpho_graph_output(graph, nodes[0], &doubles), MORPHO_OK);
  morpho_graph_plan* fused = nullptr;
  ASSERT_EQ(morpho_graph_plan_create(graph, &fused), MORPHO_OK);
  morpho_graph_destroy(graph);
  const double input[] = {1, 2, 3, 4};
  const double exponent = 2;
  std::vector<double> output(3);
  const void* inputs[] = {input};
  void* outputs[] = {output.data()};
  EXPECT_EQ(morpho_graph_plan_execute(fused, 1, inputs, 1, outputs, 0, nullptr,
                                      nullptr),
            MORPHO_INVALID_ARGUMENT);
  EXPECT_EQ(morpho_graph_plan_execute(fused, 1, inputs, 1, outputs, 1,
                                      &exponent, nullptr),
            MORPHO_OK);
  EXPECT_THAT(output, ElementsAre(9, 25, 49));
  morpho_graph_plan_destroy(fused);
}

TEST_F(CTest, GivesTheNodesOfAGraphTypes) {
  morpho_graph* graph = nullptr;
  ASSERT_EQ(morpho_graph_create(&graph), MORPHO_OK);
  morpho_node nodes[2];
  ASSERT_EQ(morpho_graph_whole_frequencies(graph, 4, &nodes[0]), MORPHO_OK);
  ASSERT_EQ(morpho_graph_whole_indices(graph, 4, &nodes[1]), MORPHO_OK);
  ASSERT_EQ(morpho_graph_apply(graph, MORPHO_OPERATION_XOR, 2, nodes, nodes),
            MORPHO_OK);
  EXPECT_EQ(morpho_graph_cast(graph, nodes[0], 99, &nodes[1]),
            MORPHO_INVALID_ARGUMENT);
  ASSERT_EQ(morpho_graph_cast(graph, nodes[0], MORPHO_STORAGE_UINT8, nodes),
            MORPHO_OK);
  const morpho_array_layout whole = {.size = sizeof(whole),
                                     .storage = MORPHO_STORAGE_INT32,
                                     .domain = MORPHO_REAL};
  const int64_t square[] = {2, 2};
  ASSERT_EQ(morpho_graph_reshape(graph, nodes[0], 2, square, nodes), MORPHO_OK);
  ASSERT_EQ(morpho_graph_output(graph, nodes[0], &whole), MORPHO_OK);
  morpho_graph_plan* fused = nullptr;
  const size_t none = 0;
  EXPECT_EQ(morpho_graph_plan_create_within(graph, 99, &none, &fused),
            MORPHO_INVALID_ARGUMENT);
  ASSERT_EQ(
      morpho_graph_plan_create_within(graph, MORPHO_MIN_BUFFER, &none, &fused),
      MORPHO_OK);
  morpho_graph_destroy(graph);
  std::vector<int32_t> output(4);
  void* outputs[] = {output.data()};
  EXPECT_EQ(morpho_graph_plan_execute(fused, 0, nullptr, 1, outputs, 0, nullptr,
                                      nullptr),
            MORPHO_OK);
  EXPECT_THAT(output, ElementsAre(0, 0, 252, 252));
  morpho_graph_plan_destroy(fused);
}

TEST_F(CTest, IndexesReducesAndDifferentiatesAGraph) {
  morpho_graph* graph = nullptr;
  ASSERT_EQ(morpho_graph_create(&graph), MORPHO_OK);
  const morpho_array_layout doubles = {sizeof(doubles), MORPHO_STORAGE_F64,
                                       MORPHO_REAL, nullptr};
  const int64_t extent = 3;
  const int axis = 0;
  morpho_node nodes[2];
  morpho_node peak = 0;
  ASSERT_EQ(morpho_graph_input(graph, 1, &extent, &doubles, &nodes[0]),
            MORPHO_OK);
  ASSERT_EQ(
      morpho_graph_reduce(graph, nodes[0], MORPHO_REDUCTION_INDEX_OF_MAXIMUM, 1,
                          &axis, 1, 0, &peak),
      MORPHO_OK);
  ASSERT_EQ(morpho_graph_gather(graph, nodes[0], 1, &axis, &peak, &nodes[1]),
            MORPHO_OK);
  ASSERT_EQ(morpho_graph_scatter(graph, nodes[0], 1, &axis, &peak, nodes[1], 1,
                                 &nodes[1]),
            MORPHO_OK);
  EXPECT_EQ(morpho_graph_contract(graph, "i,ij", 2, nodes, &peak),
            MORPHO_INVALID_ARGUMENT);
  EXPECT_EQ(morpho_graph_contract(graph, nullptr, 2, nodes, &peak),
            MORPHO_INVALID_ARGUMENT);
  ASSERT_EQ(morpho_graph_contract(graph, "i,i", 2, nodes, nodes), MORPHO_OK);
  ASSERT_EQ(morpho_graph_output(graph, nodes[0], &doubles), MORPHO_OK);
  morpho_graph_plan* forward = nullptr;
  morpho_graph_plan* backward = nullptr;
  ASSERT_EQ(morpho_graph_plan_create(graph, &forward), MORPHO_OK);
  morpho_graph_destroy(graph);
  ASSERT_EQ(morpho_graph_plan_gradient(forward, 1, &axis, &backward),
            MORPHO_OK);
  morpho_graph_plan_destroy(forward);
  const double input[] = {1, 5, 2};
  const double weight = 1;
  std::vector<double> gradient(3);
  const void* const inputs[] = {input, &weight};
  void* const outputs[] = {gradient.data()};
  EXPECT_EQ(morpho_graph_plan_execute(backward, 2, inputs, 1, outputs, 0,
                                      nullptr, nullptr),
            MORPHO_OK);
  morpho_graph_plan_destroy(backward);
  EXPECT_EQ(gradient, (std::vector<double>{2, 20, 4}));
}

TEST_F(CTest, RunsAGroup) {
  const morpho_member members[] = {{.length = 2, .count = 2},
                                   {.length = 3, .count = 1, .scale = 0.5}};
  morpho_group_problem lengths = {.size = sizeof(lengths),
                                  .member_count = 2,
                                  .members = members,
                                  .domain = MORPHO_REAL};
  morpho_group* group = nullptr;
  EXPECT_EQ(morpho_group_create(&lengths, &group), MORPHO_INVALID_ARGUMENT);
  EXPECT_THAT(morpho_last_error(), HasSubstr("members 0 and 1 overlap"));
  lengths.consecutive = 1;
  ASSERT_EQ(morpho_group_create(&lengths, &group), MORPHO_OK);
  const float input[] = {1, 2, 5, 3, 4, 2, 2};
  std::vector<float> output(12);
  ASSERT_EQ(morpho_group_execute(group, input, output.data(), nullptr),
            MORPHO_OK);
  EXPECT_THAT(output,
              testing::Pointwise(testing::FloatNear(1e-5),
                                 {3, 0, -1, 0, 8, 0, 2, 0, 4, 0, 1, 0}));
  size_t bytes = 1;
  char* text = nullptr;
  EXPECT_EQ(morpho_group_work_bytes(group, &bytes) + bytes, 0);
  ASSERT_EQ(morpho_group_describe(group, &text), MORPHO_OK);
  EXPECT_THAT(text, HasSubstr("1 member of lengths 3 to 3"));
  morpho_free(text);
  morpho_group_destroy(group);
  lengths.members = nullptr;
  EXPECT_EQ(morpho_group_create(&lengths, &group), MORPHO_INVALID_ARGUMENT);
}

TEST_F(CTest, ReachesEachFusedOperation) {
  const int64_t two[] = {1, 2};
  const int64_t second[] = {0, 1};
  const double window[] = {1, 2};
  problem.domain = MORPHO_REAL;
  problem.input_shape = problem.output_shape = two;
  problem.input_first = problem.output_first = second;
  problem.input_type = MORPHO_INPUT_INT8;
  problem.measure = MORPHO_MAGNITUDE;
  problem.window_count = 2;
  problem.window = window;
  const int8_t input[] = {3, -2};
  double output[2] = {};
  ASSERT_EQ(morpho_plan_create(&problem, &plan), MORPHO_OK);
  ASSERT_EQ(morpho_plan_execute(plan, input, output, nullptr), MORPHO_OK);
  EXPECT_THAT(output, ElementsAre(5, 7));

  morpho_plan* refused = nullptr;
  const int first_axis = 0;
  problem.window_axis = &first_axis;
  EXPECT_EQ(morpho_plan_create(&problem, &refused), MORPHO_INVALID_ARGUMENT);
  EXPECT_THAT(morpho_last_error(), HasSubstr("read along axis 0"));

  const int basis = MORPHO_DCT1;
  problem.basis_count = 1;
  problem.bases = &basis;
  EXPECT_EQ(morpho_plan_create(&problem, &refused), MORPHO_INVALID_ARGUMENT);
  EXPECT_THAT(morpho_last_error(), HasSubstr("DCT-I needs"));
}

TEST_F(CTest, Convolves) {
  const int64_t filter_shape[] = {1, 2};
  morpho_convolution_problem wanted = {.size = sizeof(wanted),
                                       .rank = 2,
                                       .shape = shape,
                                       .filter_shape = filter_shape,
                                       .scale = 2,
                                       .mode = MORPHO_VALID,
                                       .domain = MORPHO_REAL,
                                       .correlate = 1};
  morpho_convolution* convolution = nullptr;
  ASSERT_EQ(morpho_convolution_create(&wanted, &convolution), MORPHO_OK);
  int64_t kept[2] = {};
  size_t bytes = 1;
  char* text = nullptr;
  EXPECT_EQ(morpho_convolution_output_shape(convolution, kept), MORPHO_OK);
  EXPECT_THAT(kept, ElementsAre(1, 3));
  EXPECT_EQ(morpho_convolution_work_bytes(convolution, &bytes), MORPHO_OK);
  EXPECT_EQ(bytes, 0);
  EXPECT_EQ(morpho_convolution_describe(convolution, &text), MORPHO_OK);
  EXPECT_THAT(text, HasSubstr("convolution"));
  morpho_free(text);

  ASSERT_EQ(morpho_convolution_spectrum_bytes(convolution, &bytes), MORPHO_OK);
  std::vector<float> spectrum(bytes / sizeof(float));
  const float signal[] = {1, 2, 3, 4};
  const float filter[] = {1, 10};
  float output[3] = {};
  EXPECT_EQ(morpho_convolution_prepare_filter(convolution, filter,
                                              spectrum.data(), nullptr),
            MORPHO_OK);
  EXPECT_EQ(morpho_convolution_execute(convolution, signal, spectrum.data(),
                                       output, nullptr),
            MORPHO_OK);
  EXPECT_THAT(output,
              testing::Pointwise(testing::FloatNear(1e-4), {42, 64, 86}));
  EXPECT_EQ(morpho_convolution_work_bytes(convolution, nullptr),
            MORPHO_INVALID_ARGUMENT);
  morpho_convolution_destroy(convolution);

  wanted.shape = nullptr;
  EXPECT_EQ(morpho_convolution_create(&wanted, &convolution),
            MORPHO_INVALID_ARGUMENT);
  EXPECT_EQ(morpho_convolution_execute(convolution, signal, spectrum.data(),
                                       output, nullptr),
            MORPHO_INVALID_ARGUMENT);
}

TEST_F(CTest, TransformsDeviceMemory) {
  const int64_t backwards[] = {0, -1};
  problem.direction = MORPHO_INVERSE;
  problem.scale = 2;
  problem.output_strides = backwards;
  problem.output_offset = 7;
  ASSERT_EQ(morpho_plan_create(&problem, &plan), MORPHO_OK);
  std::vector<Complex> data = {0, 1, 0, 0, 9, 9, 9, 9};
  void* memory = nullptr;
  ASSERT_EQ(morpho_memory_allocate(128, MORPHO_CURRENT_DEVICE, &memory),
            MORPHO_OK);
  EXPECT_EQ(morpho_copy_to_device(memory, data.data(), 128, 0), MORPHO_OK);
  EXPECT_EQ(morpho_plan_execute(plan, memory, memory, nullptr), MORPHO_OK);
  EXPECT_EQ(morpho_synchronize(nullptr, 0), MORPHO_OK);
  EXPECT_EQ(morpho_copy_to_host(data.data(), memory, 128, 0), MORPHO_OK);
  EXPECT_THAT(data,
              ElementsAre(0, 1, 0, 0, Complex(0, -2), -2, Complex(0, 2), 2));
  EXPECT_EQ(morpho_memory_free(memory), MORPHO_OK);
  EXPECT_EQ(morpho_memory_free(memory), MORPHO_INVALID_ARGUMENT);
}

TEST_F(CTest, TakesALimitOnWorkMemory) {
  const int64_t shape[] = {1, 100003};
  const size_t limit = 0;
  problem.shape = shape;
  problem.work_limit = &limit;
  EXPECT_EQ(morpho_plan_create(&problem, &plan), MORPHO_RESOURCE_EXHAUSTED);
  EXPECT_THAT(morpho_last_error(), HasSubstr("but the limit is 0"));
}

TEST_F(CTest, TakesTheStructsOfEarlierAndLaterReleases) {
  problem.size = offsetof(morpho_problem, scale);
  problem.tuning_file = "past the end, so not read";
  EXPECT_EQ(morpho_plan_create(&problem, &plan), MORPHO_OK);
  std::vector<Complex> data(8);
  struct {
    morpho_execution known;
    int64_t later;
  } execution = {{.size = sizeof(execution)}, 0};
  EXPECT_EQ(morpho_plan_execute(plan, &data[0], &data[4], &execution.known),
            MORPHO_OK);
  execution.later = 1;
  EXPECT_EQ(morpho_plan_execute(plan, &data[0], &data[4], &execution.known),
            MORPHO_UNIMPLEMENTED);
  execution.known.size = 0;
  EXPECT_EQ(morpho_plan_execute(plan, &data[0], &data[4], &execution.known),
            MORPHO_INVALID_ARGUMENT);
  EXPECT_THAT(morpho_last_error(), HasSubstr("set it with sizeof"));
}

TEST_F(CTest, AnErrorHasItsText) {
  problem.domain = 7;
  EXPECT_EQ(morpho_plan_create(&problem, &plan), MORPHO_INVALID_ARGUMENT);
  EXPECT_STREQ(morpho_last_error(), "7 is not a domain");
  EXPECT_EQ(morpho_plan_execute(plan, this, this, nullptr),
            MORPHO_INVALID_ARGUMENT);
  EXPECT_STREQ(morpho_last_error(), "the plan is null");
  EXPECT_EQ(morpho_plan_create(nullptr, &plan), MORPHO_INVALID_ARGUMENT);
  void* memory = nullptr;
  EXPECT_EQ(morpho_memory_allocate(SIZE_MAX, 0, &memory),
            MORPHO_RESOURCE_EXHAUSTED);
  EXPECT_EQ(morpho_memory_allocate(1, 5, &memory), MORPHO_INVALID_ARGUMENT);
  EXPECT_THAT(morpho_last_error(), HasSubstr("no device 5"));
}

TEST_F(CTest, DescribesCountsAndLogs) {
  std::string log;
  morpho_set_log_sink(
      MORPHO_LOG_BENCH,
      [](const char* text, void* user) {
        *static_cast<std::string*>(user) += text;
      },
      &log);
  ASSERT_EQ(morpho_plan_create(&problem, &plan), MORPHO_OK);
  morpho_set_log_sink(MORPHO_LOG_BENCH, nullptr, nullptr);
  EXPECT_THAT(log, HasSubstr("c2c f64 4 1"));
  char* text = nullptr;
  ASSERT_EQ(morpho_plan_describe(plan, &text), MORPHO_OK);
  EXPECT_THAT(text, HasSubstr("work buffer: 0 bytes"));
  morpho_free(text);
  size_t sizes[3] = {9, 9, 9};
  morpho_plan_work_bytes(plan, &sizes[0]);
  morpho_count_plans(&sizes[1], &sizes[2]);
  EXPECT_THAT(sizes, ElementsAre(0, 1, 1));
  int devices[2] = {9, 9};
  morpho_device_count(&devices[0]);
  morpho_current_device(&devices[1]);
  EXPECT_THAT(devices, ElementsAre(1, 0));
  EXPECT_THAT(morpho_version(),
              testing::MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
}

TEST_F(CTest, MovesTheKernelCache) {
  void* archive = nullptr;
  size_t bytes = 0;
  EXPECT_EQ(morpho_set_kernel_cache_policy(1, 1, 0), MORPHO_OK);
  ASSERT_EQ(morpho_export_kernel_cache(&archive, &bytes), MORPHO_OK);
  EXPECT_EQ(morpho_import_kernel_cache(archive, bytes), MORPHO_OK);
  EXPECT_NE(morpho_import_kernel_cache(archive, bytes - 1), MORPHO_OK);
  morpho_free(archive);
}

}  // namespace
