// What instructions and launches are worth on a target, in bytes of its memory
// and in each other. Planning weighs storing against computing again by these.

module;

#include <cstdint>

export module morpho.graph.rewriting.prices;

export import morpho.plan;

export namespace morpho::graph {

// The bytes that memory moves in the time of one instruction of an expression.
inline double InstructionBytes(const plan::Target& target) {
  return target.weights.expression * target.memory_bytes_per_cycle /
         target.single_operations_per_cycle;
}

// The instructions that take as long as moving one complex f32.
inline int ElementInstructions(const plan::Target& target) {
  return static_cast<int>(std::lround(8 / InstructionBytes(target)));
}

// Those for each byte that a unit reads from the cache while the others are
// idle. It then gets about twice its share.
inline int LoneByteInstructions(const plan::Target& target) {
  return static_cast<int>(std::lround(target.single_operations_per_cycle /
                                      (2 * target.cache_bytes_per_cycle)));
}

// The bytes that memory would move in the time of a launch.
inline double LaunchBytes(const plan::Target& target) {
  return target.weights.launch_gap * target.memory_bytes_per_cycle *
         target.units;
}

// The instructions that one unit would do in that time.
inline int64_t LaunchInstructions(const plan::Target& target) {
  return std::llround(target.weights.launch_work *
                      target.single_operations_per_cycle);
}

// A pass has enough work for a unit with this many elements.
inline int64_t UnitElements(const plan::Target& target) {
  return int64_t{4} * target.unit_threads;
}

}  // namespace morpho::graph
