// A dispatcher makes one kernel of all passes of a sweep, so that each slice
// goes from pass to pass while it is in the cache. Its workgroups come in
// rounds, which have those of every pass. In round r, pass p takes the slice
// s = r - p * lag, for which the pointers advance by s distances, or on a ring
// by s % ring.
//
// A pipeline is launched for each `lag` rounds. A slice's passes then fall in
// successive launches, and nothing needs to wait within one. The last pass gets
// a launch's first workgroups, so that one slab leaves the cache before the
// next comes in.
//
// A relay is launched once.
// - Each workgroup draws a ticket from counter 0, which gives its round.
// - Counter 1 + s counts the workgroups that have finished with slice s. A pass
//   waits for the passes before it; the first waits until all have finished
//   with slice s - ring. Both hold lower tickets, so they are running or done.

module;

#include <cstdint>
#include <optional>
#include <span>

export module morpho.codegen.generate.dispatcher;

import morpho.codegen.ir;
import morpho.plan.kernel;

export namespace morpho::codegen {

// What a dispatcher must know of a pass.
struct DispatchedPass {
  // The workgroups of one slice. If any pass has none, the dispatcher's number
  // p is that of the passes up to p together.
  std::optional<int64_t> groups = 1;
  plan::PerSide<bool> on_ring = {};
  // Whether its workgroups are numbered through all slices, and find their own
  // arrays.
  bool finds_slice = false;
};

// The program that deals out the workgroups of `passes`, which are `programs`.
// `launching` is not kSeparate.
Program GenerateDispatcher(plan::Launching launching,
                           std::span<const DispatchedPass> passes,
                           std::span<const Program> programs);

}  // namespace morpho::codegen
