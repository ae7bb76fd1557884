// Reads of constant tables.

module;

#include <cstdint>
#include <optional>
#include <span>
#include <utility>

export module morpho.codegen.generate.tables;

import morpho.codegen.generate.butterfly;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.plan.kernel;
import morpho.twiddle;

export namespace morpho::codegen {

// Every read happens only where `condition` holds.
class TableReader {
 public:
  // `builder` and `indexer` must outlive the reader.
  TableReader(Builder& builder, Indexer& indexer,
              std::span<const double> window, int first_alias = 0);

  // Element `index` of `table`, which is given the kernel's precision.
  Complex Element(twiddle::Table table, const Index& index, Value condition);
  // The same for the element that begins at `byte`.
  Complex ElementAt(twiddle::Table table, const Index& byte, Value condition);

  // The `modulus`-th root of unity to the power `step` * `index`, for an index
  // below `count`. A large count is served by two or three small tables.
  // `multiple` is as in a table.
  Complex Root(int64_t modulus, int64_t step, const Index& index, int64_t count,
               Value condition, int multiple = 0);

  // Root(modulus, power, index, modulus / radix), for a thread that needs every
  // power below `radix`; times `factor`, if there is one.
  Complex RootPower(int64_t modulus, int64_t radix, const Index& index,
                    int64_t power, Value condition,
                    std::optional<Complex> factor = std::nullopt);

  // The `modulus`-th root of unity to the power `step` * `index` + `phase`,
  // times `factor`, as a product of two. Indices that differ by a constant
  // share the first, and the second is a constant.
  std::pair<Complex, Complex> Turn(int64_t modulus, int64_t step,
                                   const Index& index, int64_t phase,
                                   int factor);

  // Weight `index` of the window, and if `width` is 2 the next.
  std::pair<Value, Value> Weights(const Index& index, int width,
                                  Value condition);

  // The primitive root of `prime` to the power `sign` * j, for the j that
  // `order` puts at `index`.
  Index Power(int64_t prime, int sign, std::span<const plan::Progression> order,
              const Index& index);

  // Says how many bytes further on the tables of a member of a group lie.
  void SetMemberOffset(Index bytes) { member_offset_ = std::move(bytes); }

  // Makes later reads independent of earlier ones, so that what was read need
  // not stay in registers.
  void Forget() { ++alias_; }

 private:
  Builder& builder_;
  Indexer& indexer_;
  int16_t window_space_;
  int alias_;
  Index member_offset_;
};

}  // namespace morpho::codegen
