// An overlap-add within the pass that transforms its frames.

module;

export module morpho.codegen.graph.overlap;

import morpho.codegen.graph.workgroup;

export namespace morpho::codegen {

// What precedes the loop over the frames.
void ClearRing(Workgroup& group);

// One turn of task `index`.
void OverlapAndAdd(Workgroup& group, int index);

}  // namespace morpho::codegen
