module;

#include <cstdint>

module morpho.codegen.graph.scatter;

import morpho.codegen.graph.arithmetic;
import morpho.codegen.graph.integers;

namespace morpho::codegen {

void Scatterer::Add(Value exists, Complex element) {
  if (builder_.IntegerOf(exists) == 0) return;
  if (element.imaginary != index_) Flush();
  const Value zero = builder_.Integer(builder_.TypeOf(element.real), 0);
  const Value term = builder_.Select(exists, element.real, zero);
  term_ = term_ == kNoValue
              ? term
              : Combine(builder_, task_.reduction, {term_, zero}, {term, zero})
                    .real;
  index_ = element.imaginary;
}

void Scatterer::Flush() {
  if (term_ == kNoValue) return;
  const int64_t elements = schedule_.buffers[task_.place.buffer].bytes() /
                           task_.place.layout.element_bytes();
  const Value misses = IsNegative(builder_, index_);
  const Value zero = builder_.Integer(builder_.TypeOf(term_), 0);
  // A zero would change nothing.
  arrays_.Update(
      task_.place, indexer_.Unknown(index_, elements - 1), task_.reduction,
      builder_.Less(zero, builder_.Select(misses, zero, term_)), term_);
  term_ = index_ = kNoValue;
}

}  // namespace morpho::codegen
