// The timings of a run, and what is made of them.

module;

#include <optional>
#include <span>
#include <string>

export module morpho.bench.support.results;

export namespace morpho::bench {

// One case; times are in seconds.
struct Result {
  std::string group;
  std::string name;
  double copy = 0;
  double morpho = 0;
  std::optional<double> vendor;
  // The vendor's time over Morpho's, where a graph leaves the host out of both.
  std::optional<double> ratio_in_graph = {};
};

// A Markdown table with the geometric means of each group, and of all.
std::string Summary(std::span<const Result> results, const std::string& vendor);

// An SVG chart of each case's time in copies.
std::string Plot(std::span<const Result> results, const std::string& vendor);

}  // namespace morpho::bench
