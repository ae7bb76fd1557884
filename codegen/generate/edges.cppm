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
struct EdgePosition {
  // Its index in the transform, and its place in the caller's array.
  Index number;
  Index place;
  Value exists = kNoValue;
};

// The positions of the real and the imaginary part of the element `at`.
std::array<EdgePosition, 2> PositionsOf(Tile& tile, plan::Side side,
                                        const plan::EdgeAxis& axis,
                                        const Position& at);

// Turns what was loaded into an element of the transform, and an element into
// what is stored.
void Prologue(Tile& tile, const plan::EdgeAxis& axis, Element& element);
void Epilogue(Tile& tile, const plan::EdgeAxis& axis, Element& element);

}  // namespace morpho::codegen
