// The stages that multiply each element by something.

module;

#include <cstdint>

export module morpho.codegen.generate.products;

import morpho.codegen.generate.tile;
import morpho.plan.kernel;
import morpho.twiddle;

export namespace morpho::codegen {

// Applies `product` to one element of the tile's current step.
void Apply(Tile& tile, const plan::ProductStage& product, Element& element);

// Multiplies `element` by its value of the spectrum `content` for `length`.
void MultiplyBySpectrum(Tile& tile, twiddle::Content content, int64_t length,
                        const plan::Form& frequency, Element& element);

}  // namespace morpho::codegen
