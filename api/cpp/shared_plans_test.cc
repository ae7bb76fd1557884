#include <cstdint>
#include <memory>

#include "gtest/gtest.h"

import morpho.api.cpp.shared_plans;
import morpho.graph;
import morpho.graph.arguments;
import morpho.graph.elementwise;
import morpho.plan;
import morpho.runtime;

namespace morpho::api {
namespace {

// That of x times a table which ends in `last`.
std::shared_ptr<const runtime::Executable> Weighted(
    double last, int64_t work_limit = plan::kNoWorkLimit) {
  graph::Graph graph;
  const int x = graph::AddInput(graph, {2}, {}).value();
  const int table =
      graph::AddTable(graph, {2}, graph::Type::kSingle, false, {1, last})
          .value();
  const int product =
      graph::Apply(graph, graph::Op::kMultiply, {x, table}).value();
  EXPECT_TRUE(graph::AddOutput(graph, product, {}).ok());
  return ExecutableFor(*runtime::DefaultDevice().value(), graph,
                       assign::Strategy::kBalance, work_limit)
      .value();
}

TEST(SharedPlansTest, EqualGraphsShareOneExecutableWhileItIsHeld) {
  auto held = Weighted(0.0);
  EXPECT_EQ(Weighted(0.0), held);
  EXPECT_NE(Weighted(-0.0), held);
  EXPECT_NE(Weighted(0.0, /*work_limit=*/0), held);
  const std::weak_ptr<const runtime::Executable> watched = held;
  held.reset();
  EXPECT_TRUE(watched.expired());
}

}  // namespace
}  // namespace morpho::api
