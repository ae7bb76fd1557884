// The work memory that Morpho provides, against the stand-in HIP, which has no
// hipMallocAsync and reports launches that race.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/gpu/stand_in_hip.h"
#include "tools/status_matchers.h"

import morpho.graph;
import morpho.graph.arguments;
import morpho.graph.indexing;
import morpho.plan;
import morpho.runtime;
import morpho.runtime.gpu.stand_in_fixture;

namespace morpho::runtime {
namespace {

class WorkMemoryTest : public StandInTest {
 protected:
  void SetUp() override {
    StandInTest::SetUp();
    record.busy = true;
  }

  // A stream with data of its own.
  struct Client {
    Handle stream;
    Memory data;

    absl::Status Run(const Executable& executable) const {
      return executable.Execute({.input = {data.get()},
                                 .output = {data.get()},
                                 .stream = stream.get()});
    }
  };
  Client NewClient() {
    return {device->CreateStream().value(), device->Allocate(8 << 16).value()};
  }

  std::unique_ptr<Executable> NewPlan() {
    return Executable::Create(*device, PlanOf({.shape = {1 << 16}})).value();
  }

  static uintptr_t Borrowed(WorkMemory& work, Stream stream) {
    return std::bit_cast<uintptr_t>(work.Borrow(stream)->get());
  }

  // The address that a capture on `stream` borrows, and its graph.
  std::pair<uintptr_t, Replay> Captured(WorkMemory& work, Stream stream) {
    uintptr_t address = 0;
    Replay graph =
        device
            ->CaptureGraph(stream,
                           [&] {
                             address = Borrowed(work, stream);
                             EXPECT_EQ(Borrowed(work, stream), address);
                             return absl::OkStatus();
                           })
            .value();
    return {address, std::move(graph)};
  }
};

TEST_F(WorkMemoryTest, AWaitAfterEachCallCostsNoAllocation) {
  const auto plan = NewPlan();
  const Client clients[] = {NewClient(), NewClient(), NewClient()};
  ABSL_ASSERT_OK(clients[2].Run(*plan));
  for (int turn = 0; turn < 9; ++turn) {
    ABSL_ASSERT_OK(device->Synchronize(clients[(turn + 2) % 3].stream.get()));
    record.blocking_calls = 0;
    ABSL_ASSERT_OK(clients[turn % 3].Run(*plan));
    EXPECT_EQ(record.blocking_calls, 0);
  }
}

TEST_F(WorkMemoryTest, BusyStreamsNeverRaceAndShareABoundedNumberOfBlocks) {
  const auto plan = NewPlan();
  std::vector<Client> clients;
  while (std::ssize(clients) < 2 * kMaxWorkBlocks)
    clients.push_back(NewClient());
  const size_t before = record.live_bytes;
  for (int turn = 0; turn < 3; ++turn) {
    for (const Client& client : clients) ABSL_ASSERT_OK(client.Run(*plan));
  }
  EXPECT_EQ(record.live_bytes - before, kMaxWorkBlocks * plan->work_bytes());
}

TEST_F(WorkMemoryTest, TheStandInSeesARace) {
  const auto plan = NewPlan();
  const Client first = NewClient();
  const Client second = NewClient();
  ABSL_ASSERT_OK(first.Run(*plan));
  EXPECT_FALSE(plan->Execute({.input = {first.data.get()},
                              .output = {first.data.get()},
                              .stream = second.stream.get()})
                   .ok());
  EXPECT_THAT(std::exchange(record.misuses, {}),
              testing::ElementsAre(testing::HasSubstr("are ordered")));
}

TEST_F(WorkMemoryTest, AStreamMayBeDestroyedWhileItsWorkRuns) {
  const auto plan = NewPlan();
  Client gone = NewClient();
  Client reborn = NewClient();
  const Client other = NewClient();
  ABSL_ASSERT_OK(gone.Run(*plan));
  const Stream address = gone.stream.get();
  gone.stream = nullptr;
  reborn.stream = device->CreateStream().value();
  ASSERT_EQ(reborn.stream.get(), address);
  ABSL_EXPECT_OK(reborn.Run(*plan));
  reborn.stream = nullptr;
  ABSL_EXPECT_OK(other.Run(*plan));
}

TEST_F(WorkMemoryTest, BytesAreBoundedAndGoWithThePlansThatNeedThem) {
  const Client clients[] = {NewClient(), NewClient(), NewClient()};
  const size_t before = record.live_bytes;
  WorkMemory small(*device, 1000);
  ABSL_ASSERT_OK(small.Borrow(nullptr).status());
  {
    const auto plan = NewPlan();
    WorkMemory large(*device, kMaxWorkBytes / 2 - (4 << 20));
    for (const Client& client : clients) {
      const Memory lent = large.Borrow(client.stream.get()).value();
      ABSL_ASSERT_OK(plan->Execute({.input = {client.data.get()},
                                    .output = {client.data.get()},
                                    .stream = client.stream.get(),
                                    .work = lent.get(),
                                    .work_bytes = 1 << 20}));
    }
    EXPECT_LE(record.live_bytes - before, kMaxWorkBytes);
    WorkMemory huge(*device, kMaxWorkBytes + 1);
    ABSL_ASSERT_OK(huge.Borrow(nullptr).status());
    EXPECT_LT(record.live_bytes - before, kMaxWorkBytes + (1 << 20));
  }
  EXPECT_LE(record.live_bytes - before, 1000);
}

TEST_F(WorkMemoryTest, EachGraphHasMemoryThatNothingElseUses) {
  const Client client = NewClient();
  const Stream stream = client.stream.get();
  WorkMemory work(*device, 1000);
  const uintptr_t plain = Borrowed(work, stream);
  const auto [first, first_graph] = Captured(work, stream);
  const auto [second, second_graph] = Captured(work, stream);
  EXPECT_EQ(std::set({plain, first, second}).size(), 3);
  EXPECT_EQ(Borrowed(work, stream), plain);
}

// Any of those graphs may have updated an instance, which HIP does not tell.
TEST_F(WorkMemoryTest, TheMemoryOfADestroyedGraphIsNeverLentAgain) {
  const Client client = NewClient();
  const Stream stream = client.stream.get();
  WorkMemory work(*device, 1000);
  const size_t before = record.live_bytes;
  std::set<uintptr_t> lent;
  for (int turn = 0; turn < kMaxWorkBlocks; ++turn)
    EXPECT_TRUE(lent.insert(Captured(work, stream).first).second);
  MORPHO_EXPECT_ERROR(device->CaptureGraph(
                          stream, [&] { return work.Borrow(stream).status(); }),
                      "give the execution a work buffer");
  EXPECT_EQ(record.live_bytes - before, kMaxWorkBlocks * 1000);
  EXPECT_FALSE(lent.contains(Borrowed(work, stream)));
}

TEST_F(WorkMemoryTest, AnotherStreamMayRunWhileTheLastUserIsCaptured) {
  const auto plan = NewPlan();
  const Client captured = NewClient();
  const Client other = NewClient();
  ABSL_ASSERT_OK(captured.Run(*plan));
  ABSL_EXPECT_OK(device
                     ->CaptureGraph(captured.stream.get(),
                                    [&] { return other.Run(*plan); })
                     .status());
}

TEST_F(WorkMemoryTest, ACaptureThatCouldNotReportABadIndexIsRefused) {
  graph::Graph graph;
  const int x = graph::AddInput(graph, {100}, {}).value();
  const int index = graph::AddInput(graph, {7}, {plan::Scalar::kInt32}).value();
  ABSL_ASSERT_OK(graph::AddOutput(
      graph, graph::Gather(graph, x, {{0}, {index}}).value(), {}));
  const Executable executable(*device,
                              ScheduleFor(graph, device->target()).value());
  const Client client = NewClient();
  std::byte* const data = client.data.get();
  Arguments arguments = {.input = {data, data + 1024},
                         .output = {data + 2048},
                         .stream = client.stream.get()};
  ABSL_ASSERT_OK(executable.PrepareFor(arguments));
  const auto capture = [&] {
    return device
        ->CaptureGraph(arguments.stream,
                       [&] { return executable.Execute(arguments); })
        .status();
  };
  MORPHO_EXPECT_ERROR(capture(), "could not report an index");
  arguments.report = data + 4096;
  ABSL_EXPECT_OK(capture());
}

}  // namespace
}  // namespace morpho::runtime
