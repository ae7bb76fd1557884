// The cells that a point reaches, and their weights.

module;

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

export module morpho.codegen.nonuniform.footprint;

export import morpho.codegen.nonuniform.scaffold;

export namespace morpho::codegen {

// Along one axis.
struct Footprint {
  Word first;
  std::vector<Value> weights;
};

// For each axis, that of sorted point `index`; or of some other, unless it
// `exists`. Within a loop it needs the `turn`.
std::vector<Footprint> FootprintsOf(Scaffold& scaffold, Word index,
                                    Value exists,
                                    std::optional<Word> turn = {});

// How many items of a batch share a thread's weights, if at most `most` can.
int ItemsOfThread(int64_t batch, int most);

// `sum` + `weight` * `value`.
Complex AddWeighted(Builder& builder, Complex sum, Value weight, Complex value);

// Complex numbers that outlive blocks, and begin as zeros.
class Sums {
 public:
  // `builder` must outlive it. Unless they are `complex`, they have only real
  // parts.
  Sums(Builder& builder, size_t count, bool complex);

  std::vector<Complex> Read() const;
  void Assign(std::span<const Complex> values);

 private:
  Builder& builder_;
  std::vector<Complex> variables_;
};

}  // namespace morpho::codegen
