module;

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.calibration.rates;

import morpho.api.cpp.shared_plans;
import morpho.graph.reductions;
import morpho.graph.views;
import morpho.graph.writer;

namespace morpho::calibration {
namespace {

using graph::Type;

constexpr int kSteps = 256;
constexpr int kSamples = 5;
constexpr int kRepeats = 4;

// Makes a graph's result from its input.
using Formula = absl::FunctionRef<int(graph::Graph&, graph::Writer&, int)>;

// The seconds that `formula` takes for `count` complex or real ones. The real
// part of its last result must be `expected`.
template <typename Real>
absl::StatusOr<double> SecondsOf(runtime::Device& device, int64_t count,
                                 bool complex, double expected,
                                 Formula formula) {
  const graph::Layout layout = {
      sizeof(Real) == 8 ? Type::kDouble : Type::kSingle, complex};
  graph::Graph graph;
  graph::Writer writer(graph);
  const int result = formula(
      graph, writer, writer.Checked(graph::AddInput(graph, {count}, layout)));
  MORPHO_RETURN_IF_ERROR(writer.status());
  MORPHO_RETURN_IF_ERROR(graph::AddOutput(graph, result, layout));
  MORPHO_ASSIGN_OR_RETURN(const auto executable,
                          api::ExecutableFor(device, graph));
  const int64_t bytes = count * layout.element_bytes();
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory input, device.Allocate(bytes));
  MORPHO_ASSIGN_OR_RETURN(const runtime::Memory output, device.Allocate(bytes));
  MORPHO_RETURN_IF_ERROR(device.Upload(
      input.get(), std::vector<Real>(bytes / sizeof(Real), 1).data(), bytes));
  double least = INFINITY;
  for (int sample = 0; sample < kSamples; ++sample) {
    MORPHO_ASSIGN_OR_RETURN(const double seconds, device.Time(nullptr, [&] {
      absl::Status status;
      for (int repeat = 0; repeat < kRepeats; ++repeat)
        status.Update(executable->Execute(
            {.input = {input.get()}, .output = {output.get()}}));
      return status;
    }));
    least = std::min(least, seconds / kRepeats);
  }
  Real last = 0;
  MORPHO_RETURN_IF_ERROR(device.Download(
      &last,
      output.get() + (graph[result].elements() - 1) * layout.element_bytes(),
      sizeof(last)));
  if (!(std::abs(last / expected - 1) < 1e-4))
    return absl::DataLossError(absl::StrCat(
        "a measurement of the card's rates gave ", last, ", not ", expected));
  return least;
}

// y = y x + x, over and over.
int Chain(graph::Graph&, graph::Writer& writer, int x) {
  int y = x;
  for (int step = 0; step < kSteps; ++step)
    y = writer.Plus(writer.Times(y, x), x);
  return y;
}

}  // namespace

absl::StatusOr<Rates> MeasureRates(runtime::Device& device, int64_t bytes) {
  const int64_t count = bytes / 8;
  MORPHO_ASSIGN_OR_RETURN(
      const double copy,
      SecondsOf<float>(device, count, true, 2,
                       [](graph::Graph&, graph::Writer& writer, int x) {
                         return writer.Plus(x, x);
                       }));
  // A sum of many copies of an array that a third of the cache holds.
  const int64_t cached = std::min(count, device.target().cache_bytes / 3 / 8);
  const int64_t copies = 8 * count / cached;
  const auto terms = static_cast<double>(copies * cached);
  MORPHO_ASSIGN_OR_RETURN(
      const double reads,
      SecondsOf<float>(
          device, cached, true, terms,
          [&](graph::Graph& graph, graph::Writer& writer, int x) {
            return writer.Checked(graph::Sum(
                graph,
                writer.Checked(graph::BroadcastTo(graph, x, {copies, cached})),
                {0, 1}, false));
          }));
  MORPHO_ASSIGN_OR_RETURN(
      const double singles,
      SecondsOf<float>(device, count, false, kSteps + 1, Chain));
  MORPHO_ASSIGN_OR_RETURN(
      const double doubles,
      SecondsOf<double>(device, count, false, kSteps + 1, Chain));
  const auto steps = static_cast<double>(kSteps * count);
  return Rates{2 * static_cast<double>(bytes) / copy, 8 * terms / reads,
               steps / singles, steps / doubles};
}

plan::Target WithRates(plan::Target target, const Rates& rates) {
  const double cycles = rates.Hertz(target) * target.units;
  target.memory_bytes_per_cycle = rates.memory / cycles;
  target.cache_bytes_per_cycle = rates.cache / cycles;
  target.double_operations_per_cycle = rates.doubles / cycles;
  return target;
}

}  // namespace morpho::calibration
