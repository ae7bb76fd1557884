module;

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "gtest/gtest.h"

module morpho.test.graph_jobs;

import morpho.graph.adjoint;
import morpho.graph.arguments;
import morpho.graph.contraction;
import morpho.graph.convolution;
import morpho.graph.elementwise;
import morpho.graph.indexing;
import morpho.graph.reductions;
import morpho.graph.transforms;
import morpho.graph.views;

namespace morpho::test {

using graph::Op;
using plan::Kind;
using plan::Scalar;

// Builds a graph that is known to be valid.
struct Job {
  int Input(graph::Shape shape, bool complex) {
    return graph::AddInput(graph, std::move(shape), {scalar, complex}).value();
  }
  int Do(Op op, std::vector<int> operands) {
    return graph::Apply(graph, op, std::move(operands)).value();
  }
  int Transform(int x, Kind kind, const std::vector<int>& axes, bool backward) {
    plan::Description description = {
        .kind = kind, .shape = graph[x].shape, .axes = axes};
    int64_t& last = description.shape[axes.back()];
    if (kind == Kind::kComplexToReal) last = 2 * (last - 1);
    description.stored_shapes.output = description.shape;
    if (kind == Kind::kRealToComplex)
      description.stored_shapes.output[axes.back()] = last / 2 + 1;
    return graph::AddTransform(graph, x, description, backward, 1).value();
  }
  graph::Graph Ending(int x) {
    EXPECT_TRUE(graph::AddOutput(graph, x, {scalar, graph[x].complex}).ok());
    return graph;
  }

  Scalar scalar = Scalar::kSingle;
  graph::Graph graph = {};
};

graph::Graph SplitStep(int64_t batch) {
  Job job = {Scalar::kDouble};
  const int psi = job.Input({batch, 1000}, true);
  const int phase = job.Do(Op::kMultiply,
                           {job.Do(Op::kNorm, {psi}),
                            graph::AddConstant(job.graph, {0, 1}, job.scalar)});
  const int spectrum =
      job.Transform(job.Do(Op::kMultiply, {psi, job.Do(Op::kExp, {phase})}),
                    Kind::kComplex, {1}, false);
  return job.Ending(job.Transform(
      job.Do(Op::kMultiply, {spectrum, graph::AddScalar(job.graph).value()}),
      Kind::kComplex, {1}, true));
}

graph::Graph Correlation(int64_t batch) {
  Job job;
  const auto spectrum = [&] {
    return job.Transform(job.Input({batch, 256, 320}, false),
                         Kind::kRealToComplex, {1, 2}, false);
  };
  const int product =
      job.Do(Op::kMultiply, {spectrum(), job.Do(Op::kConjugate, {spectrum()})});
  return job.Ending(job.Transform(
      job.Do(Op::kDivide, {product, job.Do(Op::kAbsolute, {product})}),
      Kind::kComplexToReal, {1, 2}, true));
}

graph::Graph Bands(int64_t batch) {
  Job job;
  const int padded = graph::Slice(job.graph, job.Input({batch, 48000}, false),
                                  1, -200, 1, 48400, graph::Boundary::kReflect)
                         .value();
  const int spectra =
      job.Transform(graph::Frames(job.graph, padded, 1, 400, 160).value(),
                    Kind::kRealToComplex, {2}, false);
  const int bands = graph::Banded(job.graph, job.Do(Op::kNorm, {spectra}), 2,
                                  {0, 50, 190}, {{1, 2}, {3, 4, 5}, {6}})
                        .value();
  return job.Ending(job.Do(Op::kLog, {bands}));
}

graph::Graph Synthesis(int64_t batch) {
  Job job;
  const int frames = job.Transform(job.Input({batch, 700, 257}, true),
                                   Kind::kComplexToReal, {2}, true);
  return job.Ending(graph::OverlapAdd(job.graph, frames, 2, 128).value());
}

template <int length>
graph::Graph ConvolutionGradients(int64_t batch) {
  Job job = {Scalar::kBFloat16};
  const int signal = job.Input({8, batch, length}, false);
  const int result =
      graph::AddConvolution(
          job.graph, signal, job.Input({1, batch, length}, false),
          {.signal = {.axes = {2}}, .mode = plan::Mode::kCausal},
          plan::FindTarget("gfx942").value())
          .value();
  return graph::AdjointOf(job.Ending(result),
                          std::vector<std::optional<graph::Layout>>{
                              graph::Layout{job.scalar}},
                          std::vector{0, 1})
      .value();
}

graph::Graph Energy(int64_t batch) {
  Job job;
  const int spectrum = job.Transform(job.Input({batch, 127, 96}, true),
                                     Kind::kComplex, {1}, false);
  return job.Ending(
      graph::Sum(job.graph, job.Do(Op::kNorm, {spectrum}), {0, 1, 2}, false)
          .value());
}

// The product of two fields, each of 43 modes on 128 points.
graph::Graph Dealiased(int64_t batch) {
  Job job;
  const graph::Shape grid = {batch, 64, 128};
  const graph::Shape modes = {batch, 64, 43};
  const auto transform = [&](int x, Kind kind, const graph::Shape& result) {
    return graph::AddTransform(job.graph, x,
                               {.kind = kind,
                                .shape = grid,
                                .axes = {2},
                                .stored_shapes = {job.graph[x].shape, result}},
                               kind == Kind::kComplexToReal, 1)
        .value();
  };
  const auto field = [&] {
    return transform(job.Input(modes, true), Kind::kComplexToReal, grid);
  };
  return job.Ending(transform(job.Do(Op::kMultiply, {field(), field()}),
                              Kind::kRealToComplex, modes));
}

// Integers of each width, a phase in f64, and a transform in f32.
graph::Graph MixedTypes(int64_t batch) {
  Job job = {Scalar::kInt64};
  const auto cast = [&](int x, Scalar scalar) {
    return graph::Cast(job.graph, x, scalar, job.graph[x].complex).value();
  };
  int whole = job.Input({batch, 1}, false);
  for (const Scalar type : {Scalar::kInt64, Scalar::kUint32, Scalar::kInt8}) {
    const int other = graph::AddIndex(job.graph, 512, type).value();
    whole = cast(whole, type);
    for (const Op op : {Op::kShiftRight, Op::kFloorDivide, Op::kXor})
      whole = job.Do(op, {whole, other});
  }
  const int phase = job.Do(
      Op::kMultiply, {cast(whole, Scalar::kDouble),
                      graph::AddConstant(job.graph, {0, 1}, Scalar::kDouble)});
  job.scalar = Scalar::kSingle;
  return job.Ending(
      job.Transform(cast(job.Do(Op::kExp, {phase}), Scalar::kHalf),
                    Kind::kComplex, {1}, false));
}

// Segments that are standardised, and the loudest bin of each.
graph::Graph Peaks(int64_t batch) {
  Job job;
  const int x = job.Input({batch, 16, 1024}, false);
  const int spread =
      graph::Variance(job.graph, x, {2}, true, 0, /*root=*/true).value();
  const int spectra = job.Transform(job.Do(Op::kDivide, {x, spread}),
                                    Kind::kRealToComplex, {2}, false);
  const int loudest =
      graph::Reduce(job.graph, graph::Reduction::kIndexOfMaximum,
                    job.Do(Op::kNorm, {spectra}), {2}, true)
          .value();
  return job.Ending(
      graph::Gather(job.graph, spectra, {{2}, {loudest}}).value());
}

// The greatest of each transform that the planner cuts.
graph::Graph LongPeaks(int64_t batch) {
  Job job;
  const int spectra = job.Transform(job.Input({batch, 1 << 18}, true),
                                    Kind::kComplex, {1}, true);
  return job.Ending(graph::Reduce(job.graph, graph::Reduction::kFirstMaximum,
                                  job.Do(Op::kAbsolute, {spectra}), {1}, false)
                        .value());
}

// The gradient, a scatter, of patches that are mixed between two transforms.
template <Scalar scalar>
graph::Graph PatchGradients(int64_t batch) {
  Job job = {scalar};
  const int image = job.Input({1, 14, 4096}, true);
  const int at =
      graph::AddInput(job.graph, {batch, 1, 256}, {Scalar::kInt64}).value();
  const int spectra =
      job.Transform(graph::Gather(job.graph, image, {{2}, {at}}).value(),
                    Kind::kComplex, {2}, false);
  const int mixed =
      graph::Contract(job.graph, "bik,iok->bok",
                      std::vector{spectra, job.Input({14, 16, 256}, true)})
          .value();
  return graph::AdjointOf(
             job.Ending(job.Transform(mixed, Kind::kComplex, {2}, true)),
             std::vector<std::optional<graph::Layout>>{
                 graph::Layout{scalar, true}},
             std::vector{0})
      .value();
}

graph::Graph LongConvolutionGradients(int64_t batch) {
  return ConvolutionGradients<8192>(batch);
}

std::span<const GraphJob> GraphJobs() {
  static constexpr GraphJob kJobs[] = {SplitStep,
                                       Correlation,
                                       Bands,
                                       Synthesis,
                                       ConvolutionGradients<2048>,
                                       LongConvolutionGradients,
                                       Energy,
                                       Dealiased,
                                       MixedTypes,
                                       Peaks,
                                       LongPeaks,
                                       PatchGradients<Scalar::kSingle>,
                                       PatchGradients<Scalar::kDouble>};
  return kJobs;
}

}  // namespace morpho::test
