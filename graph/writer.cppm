// Writes formulas of many nodes, with one status for all.

module;

#include <complex>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.graph.writer;

export import morpho.graph.arguments;
export import morpho.graph.elementwise;

export namespace morpho::graph {

// Its methods return nodes. After an error they go on with node 0.
class Writer {
 public:
  // `graph` has a node, and must outlive it.
  explicit Writer(Graph& graph) : graph_(graph) {}

  // The first error.
  const absl::Status& status() const { return status_; }

  // `node`, unless there has been one.
  absl::StatusOr<int> Result(int node) const {
    if (!status_.ok()) return status_;
    return node;
  }

  int Checked(const absl::StatusOr<int>& node) {
    status_.Update(node.status());
    return node.value_or(0);
  }
  int Do(Op op, std::vector<int> operands) {
    return Checked(Apply(graph_, op, std::move(operands)));
  }
  int Plus(int x, int y) { return Do(Op::kAdd, {x, y}); }
  int Minus(int x, int y) { return Do(Op::kSubtract, {x, y}); }
  int Times(int x, int y) { return Do(Op::kMultiply, {x, y}); }
  int Where(int condition, int x, int y) {
    return Do(Op::kWhere, {condition, x, y});
  }

  // `x` in `type`, and complex if it is.
  int As(Type type, int x) {
    return Checked(Cast(graph_, x, type, graph_[x].complex));
  }

  // As Op::kBits and Op::kStored.
  int Bits(Type type, int x) {
    return Checked(Add(graph_, {Op::kBits, {x}, graph_[x].shape, false, type}));
  }
  int Stored(int x) {
    return Checked(Add(graph_, {Op::kStored,
                                {x},
                                graph_[x].shape,
                                graph_[x].complex,
                                graph_[x].type}));
  }

  // `op` of `x` and a constant of its type.
  int With(Op op, int x, double number) { return Do(op, {x, Real(number, x)}); }
  int WithBits(Op op, int x, uint64_t number) {
    return Do(op, {x, Integer(number, x)});
  }

  // Constants in the type of `like`.
  int Real(std::complex<double> number, int like) {
    return AddConstant(graph_, number, graph_[like].type);
  }
  int Integer(uint64_t number, int like) {
    return AddInteger(graph_, static_cast<int64_t>(number), graph_[like].type);
  }

 protected:
  Graph& graph_;

 private:
  absl::Status status_;
};

}  // namespace morpho::graph
