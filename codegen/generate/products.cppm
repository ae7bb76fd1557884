// The stages that multiply each element by something.

export module morpho.codegen.generate.products;

import morpho.codegen.generate.tile;
import morpho.plan.kernel;

export namespace morpho::codegen {

// Each applies its stage to one element.
void Apply(Tile& tile, const plan::Chirp& chirp, Element& element);
void Apply(Tile& tile, const plan::Filter& filter, Element& element);
void Apply(Tile& tile, const plan::HermitianWeight& weight, Element& element);
void Apply(Tile& tile, const plan::FilterProduct& product, Element& element);

// `held` says whether the thread has every value of the twiddle's digit, and so
// can get most of the roots as products of others.
void Apply(Tile& tile, const plan::Twiddle& twiddle, bool held,
           Element& element);

}  // namespace morpho::codegen
