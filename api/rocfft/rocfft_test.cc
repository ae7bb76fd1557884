#include "rocfft/rocfft.h"

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

import morpho.runtime;

namespace morpho {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Complex = std::complex<float>;

constexpr rocfft_status kSuccess = rocfft_status_success;
constexpr rocfft_status kFailure = rocfft_status_failure;
constexpr rocfft_status kInvalid = rocfft_status_invalid_arg_value;
constexpr rocfft_array_type kUnset = rocfft_array_type_unset;
constexpr rocfft_result_placement kInPlace = rocfft_placement_inplace;
constexpr rocfft_result_placement kApart = rocfft_placement_notinplace;

class RocfftTest : public testing::Test {
 protected:
  void SetUp() override {
    setenv("MORPHO_DEVICE", "sim", /*replace=*/1);
    ASSERT_EQ(rocfft_plan_description_create(&description), kSuccess);
    ASSERT_EQ(rocfft_execution_info_create(&info), kSuccess);
  }

  void TearDown() override {
    EXPECT_EQ(rocfft_plan_destroy(plan), kSuccess);
    EXPECT_EQ(rocfft_plan_description_destroy(description), kSuccess);
    EXPECT_EQ(rocfft_execution_info_destroy(info), kSuccess);
  }

  rocfft_status Create(rocfft_result_placement placement, int type,
                       const std::vector<size_t>& lengths, size_t batch = 1,
                       rocfft_precision precision = rocfft_precision_single) {
    rocfft_plan_destroy(plan);
    return rocfft_plan_create(
        &plan, placement, static_cast<rocfft_transform_type>(type), precision,
        lengths.size(), lengths.data(), batch, description);
  }

  void SetTypes(rocfft_array_type input, rocfft_array_type output,
                const size_t* input_offsets = nullptr,
                const size_t* output_offsets = nullptr) {
    EXPECT_EQ(rocfft_plan_description_set_data_layout(
                  description, input, output, input_offsets, output_offsets, 0,
                  nullptr, 0, 0, nullptr, 0),
              kSuccess);
  }

  void SetStrides(const std::vector<size_t>& input,
                  const std::vector<size_t>& output) {
    EXPECT_EQ(rocfft_plan_description_set_data_layout(
                  description, kUnset, kUnset, nullptr, nullptr, input.size(),
                  input.data(), 0, output.size(), output.data(), 0),
              kSuccess);
  }

  rocfft_status Execute(void* input, void* output) {
    return rocfft_execute(plan, &input, &output, info);
  }

  std::string Printed() {
    testing::internal::CaptureStdout();
    EXPECT_EQ(rocfft_plan_get_print(plan), kSuccess);
    return testing::internal::GetCapturedStdout();
  }

  rocfft_plan plan = nullptr;
  rocfft_plan_description description = nullptr;
  rocfft_execution_info info = nullptr;
};

TEST_F(RocfftTest, LengthsAreFastestFirstAndTheFirstIsHalved) {
  std::vector<float> signal = {1, 2, 3, 4, 1, 1, 1, 1};
  std::vector<Complex> spectrum(6);
  ASSERT_EQ(Create(kApart, rocfft_transform_type_real_forward, {4, 2}),
            kSuccess);
  ASSERT_EQ(Execute(signal.data(), spectrum.data()), kSuccess);
  EXPECT_THAT(spectrum,
              ElementsAre(14, Complex(-2, 2), -2, 6, Complex(-2, 2), -2));
  ASSERT_EQ(rocfft_plan_description_set_scale_factor(description, 0.125),
            kSuccess);
  ASSERT_EQ(Create(kInPlace, rocfft_transform_type_real_inverse, {4, 2}),
            kSuccess);
  void* buffer = spectrum.data();
  ASSERT_EQ(rocfft_execute(plan, &buffer, nullptr, nullptr), kSuccess);
  EXPECT_THAT(spectrum, ElementsAre(Complex(1, 2), Complex(3, 4), testing::_,
                                    Complex(1, 1), Complex(1, 1), testing::_));
}

TEST_F(RocfftTest, HasRocfftsDefaults) {
  ASSERT_EQ(Create(kInPlace, rocfft_transform_type_real_forward, {8, 3, 2}, 5,
                   rocfft_precision_double),
            kSuccess);
  EXPECT_THAT(Printed(),
              HasSubstr("real_forward_len_2_3_8_double_ip_batch_5_istride_30_"
                        "10_1_R_ostride_15_5_1_HI_idist_60_odist_30_"));
  SetStrides({4, 1}, {});
  ASSERT_EQ(Create(kApart, rocfft_transform_type_complex_inverse, {3, 4}),
            kSuccess);
  EXPECT_THAT(Printed(),
              HasSubstr("istride_1_4_CI_ostride_3_1_CI_idist_4_odist_12_"));
  SetStrides({1}, {1});
  ASSERT_EQ(Create(kInPlace, rocfft_transform_type_real_inverse, {8}, 2),
            kSuccess);
  EXPECT_THAT(Printed(), HasSubstr("idist_5_odist_10_"));
}

TEST_F(RocfftTest, TheLastLayoutWinsAndThePlanKeepsItsOwn) {
  SetStrides({1, 2}, {2, 1});
  SetStrides({2, 1}, {1, 2});
  SetTypes(kUnset, kUnset);
  ASSERT_EQ(Create(kApart, rocfft_transform_type_complex_forward, {2, 2}),
            kSuccess);
  SetStrides({9, 9}, {9, 9});
  std::vector<Complex> data = {1, 2, 3, 4, 0, 0, 0, 0};
  ASSERT_EQ(Execute(&data[0], &data[4]), kSuccess);
  EXPECT_THAT(data, ElementsAre(1, 2, 3, 4, 10, -4, -2, 0));
}

TEST_F(RocfftTest, AppliesOffsetsToEachPlaneOfHalves) {
  const size_t input_offsets[] = {2, 1};
  const size_t output_offsets[] = {1};
  SetTypes(rocfft_array_type_complex_planar,
           rocfft_array_type_complex_interleaved, input_offsets,
           output_offsets);
  ASSERT_EQ(Create(kApart, rocfft_transform_type_complex_forward, {2}, 1,
                   rocfft_precision_half),
            kSuccess);
  std::vector<_Float16> real = {9, 9, 1, 2};
  std::vector<_Float16> imaginary = {9, 30, 40};
  std::vector<_Float16> output(6, 7);
  void* planes[] = {real.data(), imaginary.data()};
  void* interleaved = output.data();
  ASSERT_EQ(rocfft_execute(plan, planes, &interleaved, info), kSuccess);
  EXPECT_THAT(std::vector<float>(output.begin(), output.end()),
              ElementsAre(7, 7, 3, 70, -1, -10));
}

TEST_F(RocfftTest, TakesAWorkBufferOrFindsOne) {
  ASSERT_EQ(Create(kInPlace, rocfft_transform_type_complex_forward, {1 << 16}),
            kSuccess);
  size_t bytes = 0;
  ASSERT_EQ(rocfft_plan_get_work_buffer_size(plan, &bytes), kSuccess);
  std::vector<std::byte> work(bytes);
  std::vector<Complex> data(1 << 16);
  data[0] = 1;
  EXPECT_EQ(rocfft_execution_info_set_work_buffer(info, nullptr, 0),
            rocfft_status_invalid_work_buffer);
  EXPECT_EQ(rocfft_execution_info_set_stream(info, nullptr), kSuccess);
  EXPECT_EQ(Execute(data.data(), nullptr), kSuccess);
  EXPECT_EQ(rocfft_execution_info_set_work_buffer(info, work.data(), bytes - 1),
            kSuccess);
  EXPECT_EQ(Execute(data.data(), nullptr), rocfft_status_invalid_work_buffer);
  EXPECT_EQ(rocfft_execution_info_set_work_buffer(info, work.data(), bytes),
            kSuccess);
  EXPECT_EQ(Execute(data.data(), nullptr), kSuccess);
  EXPECT_EQ(data[0], Complex(1 << 16));
}

float LoadShort(const int16_t* data, size_t offset, const float* factor,
                void*) {
  return data[offset] * *factor;
}
void StoreBackwards(Complex* data, size_t offset, Complex value, void*, void*) {
  data[2 - offset] = value;
}

TEST_F(RocfftTest, CallsFunctionsUntilTheyAreCleared) {
  ASSERT_EQ(Create(kApart, rocfft_transform_type_real_forward, {4}), kSuccess);
  float factor = 2;
  void* load = reinterpret_cast<void*>(LoadShort);
  void* store = reinterpret_cast<void*>(StoreBackwards);
  void* user = &factor;
  EXPECT_EQ(rocfft_execution_info_set_load_callback(info, &load, &user, 8),
            kInvalid);
  EXPECT_EQ(rocfft_execution_info_set_store_callback(info, &store, nullptr, 8),
            kInvalid);
  ASSERT_EQ(rocfft_execution_info_set_load_callback(info, &load, &user, 0),
            kSuccess);
  ASSERT_EQ(rocfft_execution_info_set_store_callback(info, &store, nullptr, 0),
            kSuccess);
  int16_t signal[] = {1, 2, 3, 4};
  std::vector<Complex> spectrum(3);
  ASSERT_EQ(Execute(signal, spectrum.data()), kSuccess);
  EXPECT_THAT(spectrum, ElementsAre(-4, Complex(-4, 4), 20));
  ASSERT_EQ(rocfft_execution_info_set_store_callback(info, nullptr, nullptr, 0),
            kSuccess);
  ASSERT_EQ(Execute(signal, spectrum.data()), kSuccess);
  EXPECT_EQ(spectrum[0], Complex(20));

  SetTypes(rocfft_array_type_complex_planar, rocfft_array_type_complex_planar);
  ASSERT_EQ(Create(kInPlace, rocfft_transform_type_complex_forward, {2}),
            kSuccess);
  void* planes[] = {&spectrum[0], &spectrum[1]};
  EXPECT_EQ(rocfft_execute(plan, planes, nullptr, info), kFailure);
}

TEST_F(RocfftTest, ALinkedCallbackIsCheckedAndCanBeCleared) {
  for (const auto set : {rocfft_plan_description_set_load_callback,
                         rocfft_plan_description_set_store_callback}) {
    EXPECT_EQ(set(description, "a\"b", "code", 4, 0), kFailure);
    EXPECT_EQ(set(description, "name", "code", 9 << 20, 0), kFailure);
    EXPECT_EQ(set(description, "name", "code", 4, 0), kSuccess);
    EXPECT_EQ(set(description, nullptr, nullptr, 0, 0), kSuccess);
  }
  for (const auto set : {rocfft_execution_info_set_load_callback_data,
                         rocfft_execution_info_set_store_callback_data}) {
    EXPECT_EQ(set(info, nullptr, 0), kSuccess);
    EXPECT_EQ(set(info, nullptr, 1), kInvalid);
  }
}

TEST_F(RocfftTest, RefusesBadPlans) {
  EXPECT_EQ(Create(kApart, 0, {2, 2, 2, 2}), rocfft_status_invalid_dimensions);
  EXPECT_EQ(Create(kApart, 0, {}), rocfft_status_invalid_dimensions);
  EXPECT_EQ(Create(kApart, 0, {2, 0}), rocfft_status_invalid_dimensions);
  EXPECT_EQ(Create(kApart, 0, {2}, 0), kInvalid);
  EXPECT_EQ(Create(kApart, 0, {SIZE_MAX, SIZE_MAX}, SIZE_MAX), kFailure);
  EXPECT_EQ(plan, nullptr);
  EXPECT_EQ(rocfft_plan_description_set_scale_factor(description, NAN),
            kInvalid);
  EXPECT_EQ(rocfft_plan_description_set_scale_factor(description, INFINITY),
            kInvalid);
  SetTypes(rocfft_array_type_real, rocfft_array_type_complex_interleaved);
  for (int type = 0; type < 4; ++type)
    EXPECT_EQ(Create(kApart, type, {2}), rocfft_status_invalid_array_type);
  SetTypes(rocfft_array_type_real, rocfft_array_type_hermitian_planar);
  EXPECT_EQ(Create(kApart, rocfft_transform_type_real_forward, {2}), kSuccess);
  EXPECT_EQ(Create(kInPlace, rocfft_transform_type_real_forward, {2}),
            rocfft_status_invalid_array_type);
  SetStrides({1, 1, 1, 1, 1}, {0});
  EXPECT_EQ(Create(kApart, 0, {2}), kFailure);
}

TEST_F(RocfftTest, NullIsAStatus) {
  size_t bytes = 0;
  EXPECT_EQ(Execute(this, this), kFailure);
  EXPECT_EQ(rocfft_plan_get_work_buffer_size(nullptr, &bytes), kFailure);
  EXPECT_EQ(rocfft_plan_get_print(nullptr), kFailure);
  EXPECT_EQ(rocfft_plan_description_create(nullptr), kInvalid);
  EXPECT_EQ(rocfft_execution_info_set_stream(nullptr, nullptr), kInvalid);
  EXPECT_EQ(rocfft_plan_description_destroy(nullptr), kSuccess);
  EXPECT_EQ(rocfft_execution_info_destroy(nullptr), kSuccess);
  EXPECT_EQ(rocfft_cache_buffer_free(nullptr), kSuccess);
  ASSERT_EQ(Create(kApart, 0, {2}), kSuccess);
  EXPECT_EQ(rocfft_execute(plan, nullptr, nullptr, info), kFailure);
  EXPECT_EQ(Execute(nullptr, this), kFailure);
}

TEST_F(RocfftTest, TellsItsVersion) {
  char text[30];
  EXPECT_EQ(rocfft_get_version_string(nullptr, 30), kFailure);
  EXPECT_EQ(rocfft_get_version_string(text, 13), kInvalid);
  ASSERT_EQ(rocfft_get_version_string(text, 14), kSuccess);
  EXPECT_STREQ(text, "1.0.41.morpho");
}

TEST_F(RocfftTest, TheCacheIsOpenBetweenMatchingSetupsAndCleanups) {
  void* archive = nullptr;
  size_t bytes = 0;
  EXPECT_EQ(rocfft_cache_serialize(&archive, &bytes), kFailure);
  EXPECT_EQ(rocfft_setup(), kSuccess);
  EXPECT_EQ(rocfft_setup(), kSuccess);
  EXPECT_EQ(rocfft_cleanup(), kSuccess);
  EXPECT_EQ(rocfft_cache_serialize(&archive, nullptr), kInvalid);
  ASSERT_EQ(rocfft_cache_serialize(&archive, &bytes), kSuccess);
  EXPECT_EQ(rocfft_cache_deserialize(archive, bytes), kSuccess);
  EXPECT_EQ(rocfft_cache_deserialize(archive, 0), kInvalid);
  EXPECT_EQ(rocfft_cache_deserialize(nullptr, 1), kInvalid);
  EXPECT_EQ(rocfft_cache_deserialize("SQLite format 3", 15), kFailure);
  EXPECT_EQ(rocfft_cleanup(), kSuccess);
  EXPECT_EQ(rocfft_cache_deserialize(archive, bytes), kFailure);
  EXPECT_EQ(rocfft_cache_buffer_free(archive), kSuccess);
}

// Sets variables for one setup and its cleanup.
class Session {
 public:
  explicit Session(const std::map<std::string, std::string>& variables) {
    for (const auto& [name, value] : variables)
      setenv(name.c_str(), value.c_str(), /*replace=*/1);
    rocfft_setup();
    for (const auto& [name, value] : variables) unsetenv(name.c_str());
  }
  ~Session() { rocfft_cleanup(); }
};

std::string Contents(const std::string& path) {
  return runtime::ReadFile(path, 1 << 20).value_or("missing");
}

TEST_F(RocfftTest, WritesTheLogsThatAreAskedFor) {
  const std::string path = testing::TempDir();
  {
    const Session session({{"ROCFFT_LAYER", "0xf"},
                           {"ROCFFT_LOG_TRACE_PATH", path + "trace"},
                           {"ROCFFT_LOG_BENCH_PATH", path + "bench"},
                           {"ROCFFT_LOG_PROFILE_PATH", path + "profile"},
                           {"ROCFFT_LOG_PLAN_PATH", path + "plan"}});
    EXPECT_EQ(Create(kApart, 0, {0}), rocfft_status_invalid_dimensions);
    EXPECT_EQ(Create(kInPlace, 1, {4, 2}), kSuccess);
    EXPECT_EQ(Execute(std::vector<Complex>(8).data(), nullptr), kSuccess);
  }
  EXPECT_THAT(Contents(path + "trace"),
              testing::AllOf(testing::StartsWith("rocfft_setup\n"),
                             HasSubstr(",status,3,cause,a length is 0\n"),
                             HasSubstr("\nrocfft_execute,plan,0x"),
                             testing::EndsWith("\nrocfft_cleanup\n")));
  EXPECT_THAT(Contents(path + "bench"),
              testing::StartsWith("rocfft-bench --length 2 4 -t 1 --precision "
                                  "single -b 1 --itype 0 --istride 4 1 "));
  EXPECT_THAT(Contents(path + "profile"), HasSubstr("GB/s"));
  EXPECT_THAT(Contents(path + "plan"), HasSubstr("work buffer"));
}

TEST_F(RocfftTest, KeepsKernelsInTheFileThatIsNamedUnlessItIsAnothers) {
  setenv("MORPHO_CACHE_DIR", "off", /*replace=*/1);
  const std::string path = testing::TempDir() + "kernels.db";
  {
    const Session session({{"ROCFFT_RTC_CACHE_PATH", path}});
    runtime::KeepKernel("key", "value");
  }
  EXPECT_THAT(Contents(path), testing::EndsWith("keyvalue"));
  ASSERT_TRUE(
      runtime::ReplaceFile(path, {"morpho-kernel-cache 1 1\nmorpho-kernel 1 "
                                  "0000000004 0000000005 e3069283\n123456789"})
          .ok());
  {
    const Session session({{"ROCFFT_RTC_SYS_CACHE_PATH", path},
                           {"ROCFFT_RTC_CACHE_WRITE_DISABLE", "1"}});
    EXPECT_EQ(runtime::FindKernel("1234"), "56789");
    runtime::KeepKernel("unkept", "value");
    EXPECT_FALSE(runtime::FindKernel("unkept").has_value());
  }
  ASSERT_TRUE(runtime::ReplaceFile(path, {"SQLite format 3"}).ok());
  {
    const Session session({{"ROCFFT_RTC_CACHE_PATH", path},
                           {"ROCFFT_RTC_CACHE_READ_DISABLE", "1"}});
    EXPECT_FALSE(runtime::FindKernel("key").has_value());
  }
  EXPECT_EQ(Contents(path), "SQLite format 3");
}

}  // namespace
}  // namespace morpho
