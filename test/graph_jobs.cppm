// The graphs of whole jobs, for tests of their kernels.

module;

#include <cstdint>
#include <span>

export module morpho.test.graph_jobs;

export import morpho.graph;

export namespace morpho::test {

// Makes a job's graph for a batch.
using GraphJob = graph::Graph (*)(int64_t batch);

graph::Graph Correlation(int64_t batch);
graph::Graph Synthesis(int64_t batch);
// Of a causal convolution of 8192 samples.
graph::Graph LongConvolutionGradients(int64_t batch);

// Those, and others.
std::span<const GraphJob> GraphJobs();

}  // namespace morpho::test
