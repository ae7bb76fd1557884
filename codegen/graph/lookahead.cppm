// A pass whose workgroups compute for long leaves memory idle meanwhile. Where
// the target has an instruction for it, they ask the cache for later rows.

module;

export module morpho.codegen.graph.lookahead;

import morpho.codegen.graph.workgroup;

export namespace morpho::codegen {

// Prefetches what the next turn or a later workgroup will read, if that pays.
void LookAhead(Workgroup& group, const plan::Target& target);

}  // namespace morpho::codegen
