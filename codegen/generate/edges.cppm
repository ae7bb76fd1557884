// What an edge does to the elements that a load or a store moves.
module;

#include <array>

export module morpho.codegen.generate.edges;

import morpho.codegen.generate.tile;
import morpho.codegen.ir;
import morpho.codegen.ir.index;
import morpho.plan.kernel;

export namespace morpho::codegen {

// Where one part of an element is along an axis with an edge.
struct Spot {
  // Its index in the transform, and its place in the caller's array.
  Index number;
  Index place;
  Value exists = kNoValue;
};

// The spots of the real and the imaginary part of the element `at`.
std::array<Spot, 2> SpotsOf(Tile& tile, plan::Side side,
                            const plan::Boundary& boundary, const Position& at);

// Turns what was loaded into an element of the transform, and an element into
// what is stored. Tables are read only where `active` holds.
void Enter(Tile& tile, const plan::Boundary& boundary, Value active,
           Element& element);
void Leave(Tile& tile, const plan::Boundary& boundary, Value active,
           Element& element);

}  // namespace morpho::codegen
