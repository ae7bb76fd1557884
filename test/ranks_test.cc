// Transforms across processes. mpi_test.sh runs it under mpirun.

#include <mpi.h>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hipfft/hipfftMp.h"
#include "morpho/bricks.h"
#include "morpho/devices.h"
#include "morpho/fft.h"
#include "morpho/process.h"
#include "rocfft/rocfft.h"
#include "tools/status_matchers.h"

import morpho.api.cpp.communicator;
import morpho.test.field_trial;

namespace morpho::test {
namespace {

using Complex = std::complex<float>;

// A network so slow that nothing arrives before it is waited for.
class SlowTransport final : public Communicator {
 public:
  SlowTransport(std::shared_ptr<Communicator> real,
                std::vector<std::string>& trace)
      : real_(std::move(real)), trace_(trace) {}

  int rank() const override { return real_->rank(); }
  int rank_count() const override { return real_->rank_count(); }
  bool TakesMemoryOf(std::string_view kind) const override {
    return real_->TakesMemoryOf(kind);
  }
  absl::StatusOr<std::vector<std::string>> Gather(
      std::string_view own) override {
    return real_->Gather(own);
  }
  absl::Status Post(std::span<const runtime::Message> sends,
                    std::span<const runtime::Message> receives) override {
    if (!sends.empty()) trace_.emplace_back("set out");
    sends_.insert(sends_.end(), sends.begin(), sends.end());
    receives_.insert(receives_.end(), receives.begin(), receives.end());
    return absl::OkStatus();
  }
  absl::Status Advance() override { return absl::OkStatus(); }
  absl::Status Finish() override {
    trace_.emplace_back("arrived");
    absl::Status status =
        real_->Post(std::exchange(sends_, {}), std::exchange(receives_, {}));
    status.Update(real_->Finish());
    return status;
  }

 private:
  const std::shared_ptr<Communicator> real_;
  std::vector<std::string>& trace_;
  std::vector<runtime::Message> sends_;
  std::vector<runtime::Message> receives_;
};

class RanksTest : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    setenv("MORPHO_DEVICE", "sim", /*replace=*/0);
    MORPHO_EXPECT_ERROR(MpiCommunicator(&world), "not initialised");
    MPI_Init(nullptr, nullptr);
  }
  static void TearDownTestSuite() { MPI_Finalize(); }

  // This rank's slabs of both sides.
  Distribution SlabsOf(const Problem& problem) const {
    const Distribution all =
        SplitEvenly(problem, std::vector<int>(count)).value();
    return {{all.input[rank]}, {all.output[rank]}, ranks};
  }

  // A row of eight for each rank, of which the first has an impulse.
  static std::shared_ptr<void> Impulse(int rank) {
    const std::vector<Complex> row = {
        rank == 0 ? 1.0F : 0.0F, 0, 0, 0, 0, 0, 0, 0};
    std::shared_ptr<void> memory = AllocateMemory(64).value();
    ABSL_EXPECT_OK(CopyToDevice(memory.get(), row.data(), 64));
    return memory;
  }

  static void ExpectOnes(const std::shared_ptr<void>& memory) {
    std::vector<Complex> row(8);
    ABSL_EXPECT_OK(CopyToHost(row.data(), memory.get(), 64));
    EXPECT_THAT(row, testing::Each(Complex(1)));
  }

  static inline MPI_Comm world = MPI_COMM_WORLD;
  const std::shared_ptr<Communicator> ranks = MpiCommunicator(&world).value();
  const int rank = ranks->rank();
  const int count = ranks->rank_count();
};

TEST_F(RanksTest, SlabsAndPencilsOfEachKind) {
  const int rows = count == 4 ? 2 : 1;
  for (const int kind : {0, 1, 2}) {
    const Problem problem = {
        .shape = {12, 10, 16},
        .domain = kind == 0 ? Domain::kComplex : Domain::kReal,
        .direction = kind == 2 ? Direction::kInverse : Direction::kForward};
    // The spectrum is cut first along `axis`, and the signal along the one
    // before.
    for (const bool pencils : {false, true}) {
      FieldTrial trial = {problem, std::vector<Distribution>(count)};
      for (const bool input : {true, false}) {
        const int axis = input == (kind == 2) ? 1 : 0;
        const auto part = [&](int along, int parts, int index) {
          const Distribution slabs =
              SplitEvenly(problem, std::vector<int>(parts), along).value();
          return (input ? slabs.input : slabs.output)[index];
        };
        const int first = pencils ? rows : count;
        Brick brick = part(axis, first, rank % first);
        const Brick across = part(axis + 1, count / first, rank / first);
        brick.lower[axis + 1] = across.lower[axis + 1];
        brick.upper[axis + 1] = across.upper[axis + 1];
        const int64_t row = brick.upper[2] - brick.lower[2];
        brick.strides = {row * (brick.upper[1] - brick.lower[1]), row, 1};
        (input ? trial.ranks[rank].input : trial.ranks[rank].output) = {brick};
      }
      ABSL_EXPECT_OK(CheckField(trial, rank, ranks)) << kind << pencils;
    }
  }
}

TEST_F(RanksTest, RandomDecompositionsDirectAndStaged) {
  const bool simulated =
      std::string_view(std::getenv("MORPHO_DEVICE")) == "sim";
  setenv("MORPHO_SIM_DEVICES", "2", /*replace=*/1);
  for (uint32_t seed = 0; seed < (simulated ? 90 : 18); ++seed) {
    if (simulated)
      setenv("MORPHO_MPI_DEVICE_MEMORY", seed % 2 == 0 ? "1" : "0",
             /*replace=*/1);
    const int devices = simulated && seed % 5 == 0 ? 2 : 1;
    ABSL_EXPECT_OK(CheckField(
        RandomFieldTrial(seed, count, devices, /*fused=*/seed % 9 >= 6), rank,
        ranks))
        << seed;
  }
  unsetenv("MORPHO_MPI_DEVICE_MEMORY");
}

TEST_F(RanksTest, MessagesTravelWhileLaterChunksAreTransformed) {
  if (count > 2) GTEST_SKIP() << "two ranks suffice";
  const Problem problem = {.shape = {1 << 11, 1 << 10}};
  const Distribution all = SplitEvenly(problem, {0, 0}, 0, 1).value();
  FieldTrial trial = {problem, std::vector<Distribution>(2)};
  trial.ranks[rank] = {{all.input[rank]}, {all.output[rank]}};
  trial.ranks[rank].input[0].strides = {1 << 10, 1};
  trial.ranks[rank].output[0].strides = {1 << 9, 1};
  std::vector<std::string> trace;
  SetLogSink(LogTopic::kTrace, [&](std::string_view line) {
    if (absl::StrContains(line, "transform")) trace.emplace_back("transform");
  });
  ABSL_EXPECT_OK(
      CheckField(trial, rank, std::make_shared<SlowTransport>(ranks, trace)));
  SetLogSink(LogTopic::kTrace, nullptr);
  const std::string text = absl::StrJoin(trace, ", ");
  if (rank == 0) std::puts(text.c_str());
  EXPECT_THAT(text, testing::ContainsRegex(
                        "set out, transform, .*set out, arrived, transform$"));
}

TEST_F(RanksTest, AnErrorOnOneRankIsReturnedOnAll) {
  const Problem problem = {.shape = {count, 8}, .in_place = true};
  const auto with = [&](auto edit) {
    Problem edited = problem;
    Distribution slabs = SlabsOf(problem);
    if (rank == 1) edit(edited, slabs);
    return FieldPlan::Create(edited, slabs);
  };
  MORPHO_EXPECT_ERROR(
      with([](Problem& edited, Distribution&) { edited.shape[1] = 0; }),
      "axis 1 has length 0");
  MORPHO_EXPECT_ERROR(
      with([](Problem& edited, Distribution&) { edited.scale = 2; }),
      "has another problem");
  MORPHO_EXPECT_ERROR(
      with([](Problem&, Distribution& slabs) { slabs.input[0].lower[0] = 0; }),
      "input brick 0 of rank 1 overlaps");
  MORPHO_EXPECT_ERROR(
      with([](Problem&, Distribution& slabs) { slabs.output[0].device = 99; }),
      "no device 99");
  const FieldPlan plan = FieldPlan::Create(problem, SlabsOf(problem)).value();
  const std::shared_ptr<void> row = Impulse(rank);
  MORPHO_EXPECT_ERROR(
      plan.Execute({rank == 1 ? nullptr : row.get()}, {row.get()}),
      "input brick 0 is null");
  ABSL_EXPECT_OK(plan.Execute({row.get()}, {row.get()}));
  ExpectOnes(row);
}

TEST_F(RanksTest, AMessageMayExceedTwoGibibytes) {
  constexpr int64_t kBytes = (int64_t{1} << 31) + 8;
  if (count > 2) GTEST_SKIP() << "two ranks suffice";
  const std::unique_ptr<std::byte, decltype(&std::free)> memory(
      static_cast<std::byte*>(std::calloc(kBytes, 1)), std::free);
  const runtime::Message message = {1 - rank, memory.get(), kBytes};
  if (rank == 0) memory.get()[kBytes - 1] = std::byte{7};
  ABSL_EXPECT_OK(ranks->Post({&message, rank == 0 ? 1U : 0U},
                             {&message, rank == 0 ? 0U : 1U}));
  ABSL_EXPECT_OK(ranks->Finish());
  EXPECT_EQ(memory.get()[kBytes - 1], std::byte{7});
}

TEST_F(RanksTest, ThroughRocfft) {
  const size_t lengths[] = {8, static_cast<size_t>(count)};
  const size_t lower[] = {0, static_cast<size_t>(rank), 0};
  const size_t upper[] = {8, lower[1] + 1, 1};
  rocfft_plan_description description = nullptr;
  rocfft_field field = nullptr;
  rocfft_brick brick = nullptr;
  rocfft_plan plan = nullptr;
  const auto create = [&](size_t batch) {
    return rocfft_plan_create(
        &plan, rocfft_placement_inplace, rocfft_transform_type_complex_forward,
        rocfft_precision_single, 2, lengths, batch, description);
  };
  rocfft_plan_description_create(&description);
  ASSERT_EQ(
      rocfft_plan_description_set_comm(description, rocfft_comm_mpi, &world),
      rocfft_status_success);
  EXPECT_EQ(create(1), rocfft_status_failure);
  rocfft_field_create(&field);
  rocfft_brick_create(&brick, lower, upper, nullptr, 3, 0);
  rocfft_field_add_brick(field, brick);
  rocfft_plan_description_add_infield(description, field);
  rocfft_plan_description_add_outfield(description, field);
  EXPECT_NE(create(rank == 1 ? 0 : 1), rocfft_status_success);
  ASSERT_EQ(create(1), rocfft_status_success);
  const std::shared_ptr<void> row = Impulse(rank);
  void* buffer = row.get();
  rocfft_execution_info info = nullptr;
  rocfft_execution_info_create(&info);
  if (rank == 1)
    rocfft_execution_info_set_load_callback(info, &buffer, nullptr, 0);
  EXPECT_EQ(rocfft_execute(plan, &buffer, nullptr, info),
            rocfft_status_failure);
  rocfft_execution_info_destroy(info);
  EXPECT_EQ(rocfft_execute(plan, &buffer, nullptr, nullptr),
            rocfft_status_success);
  ExpectOnes(row);
  rocfft_plan_destroy(plan);
  rocfft_brick_destroy(brick);
  rocfft_field_destroy(field);
  rocfft_plan_description_destroy(description);
}

TEST_F(RanksTest, ThroughHipfft) {
  // NOLINTNEXTLINE(google-runtime-int): it is hipFFT's type.
  const long long lists[][2] = {{rank, 0}, {rank + 1, 8}, {8, 1}};
  const auto& [lower, upper, strides] = lists;
  for (const bool own_bricks : {false, true}) {
    hipfftHandle plan = nullptr;
    hipfftCreate(&plan);
    ASSERT_EQ(hipfftMpAttachComm(plan, HIPFFT_COMM_MPI, &world),
              HIPFFT_SUCCESS);
    if (own_bricks)
      EXPECT_EQ(hipfftXtSetDistribution(plan, 2, lower, upper, lower, upper,
                                        strides, strides),
                HIPFFT_SUCCESS);
    EXPECT_EQ(
        hipfftMakePlan2d(plan, count, rank == 1 ? -8 : 8, HIPFFT_C2C, nullptr),
        HIPFFT_INVALID_SIZE);
    ASSERT_EQ(hipfftMakePlan2d(plan, count, 8, HIPFFT_C2C, nullptr),
              HIPFFT_SUCCESS);
    const std::shared_ptr<void> input = Impulse(rank);
    const std::shared_ptr<void> output = own_bricks ? input : Impulse(rank);
    EXPECT_NE(hipfftXtExec(plan, input.get(), output.get(),
                           rank == 1 ? 0 : HIPFFT_FORWARD),
              HIPFFT_SUCCESS);
    EXPECT_EQ(hipfftXtExec(plan, input.get(), output.get(), HIPFFT_FORWARD),
              HIPFFT_SUCCESS);
    ExpectOnes(output);
    hipfftDestroy(plan);
  }
}

}  // namespace
}  // namespace morpho::test
