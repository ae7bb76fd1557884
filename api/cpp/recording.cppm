// A graph as the C++ API describes it: with promotion, and with a precision of
// its own that a later array may change. So each step is kept, and the graph is
// made again when that happens.

module;

#include <complex>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.api.cpp.recording;

export import morpho.graph;

export namespace morpho::api {

// The result of an earlier step, or else a number.
struct Operand {
  std::optional<int> step;
  std::complex<double> number = 0;
};

// What a step needs its operands to be.
enum class Needs {
  // As they are.
  kAnything,
  // Of one type.
  kOneType,
  // The same, but no truth values; and of real numbers.
  kNumbers,
  kReals,
  // A real condition, and then one type.
  kChoice,
};

class Recording {
 public:
  // Adds nodes for its operands' `nodes`, and returns one.
  using Step = std::function<absl::StatusOr<int>(
      graph::Graph&, graph::Type precision, const std::vector<int>& nodes)>;

  // The number of a new step.
  absl::StatusOr<int> Add(std::vector<Operand> operands, Needs needs,
                          Step step);

  // Gives the graph the precision that an array of `scalar` asks for.
  absl::Status MakeRoomFor(plan::Scalar scalar);

  const graph::Graph& graph() const { return graph_; }
  const graph::Node& ResultOf(int step) const { return graph_[results_[step]]; }

 private:
  struct Entry {
    std::vector<Operand> operands;
    Needs needs;
    Step step;
  };

  graph::Type CommonType(std::span<const Operand> operands, Needs needs) const;
  absl::StatusOr<int> NodeOf(const Operand& operand,
                             std::optional<graph::Type> type);
  absl::Status Run(const Entry& entry);

  graph::Graph graph_;
  graph::Type precision_ = graph::Type::kSingle;
  std::vector<Entry> entries_;
  std::vector<int> results_;
};

}  // namespace morpho::api
