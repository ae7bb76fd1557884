// Chooses the lines and the threads that the transforms of a pass share, and
// the radices of each.

module;

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

export module morpho.graph.planning.shaping;

export import morpho.graph.planning.schedule;

export namespace morpho::graph {

// Where sums wait for their next terms, the best first.
enum class SumStorage { kRegisters, kLds, kMemory };

// The kernel of a pass.
struct Shaping {
  int64_t lines = 1;
  int threads = 1;
  SumStorage sums = SumStorage::kRegisters;
  // For each task that transforms.
  std::vector<plan::Route> routes = {};
  std::vector<plan::Shape> shapes = {};
  // What each does within the pass, and what its time is multiplied by.
  std::vector<plan::Counts> counts = {};
  std::vector<double> detours = {};
  // For a thread.
  int registers = 0;
  int64_t lds_bytes = 0;
  // Whether it fits even if no result stays in registers that could.
  bool always_fits = true;
  // What its exchanges may grow by, at no cost to that or to its occupancy.
  int64_t spare_lds_bytes = 0;
  double cycles = 0;

  plan::Counts needs() const {
    return {.threads = threads, .registers = registers, .lds_bytes = lds_bytes};
  }
};

// The bytes that the result of `task` takes in LDS, and the elements from one
// of its lines to the next there.
int64_t HeldBytes(const Schedule& schedule, const Pass& pass, const Task& task,
                  int64_t lines);
int64_t HeldPitch(const Graph& graph, const Task& task, int64_t lines);

// The LDS for the running sums of a task that overlaps and adds.
int64_t RingBytes(const Schedule& schedule, const Pass& pass, const Task& task,
                  int64_t lines);

// Whether `pass` has a shaping that is sure to fit, or any if it `speculates`.
bool CanShape(const Schedule& schedule, const Pass& pass,
              const plan::Target& target, bool speculates);

// How many of its workgroups share a unit, if each has `lds_bytes`; at least 1.
int OccupancyOf(const Shaping& shaping, int64_t lds_bytes,
                const plan::Target& target);

// The time of `shaping` for so many `lines`, by default those of its stand-in,
// in a kernel that has the registers and the LDS of `needs`.
double CyclesOf(const Shaping& shaping, std::optional<int64_t> lines,
                const plan::Counts& needs, const plan::Caching& caching,
                const plan::Target& target);

// All its shapings, fastest first.
std::vector<Shaping> ShapingsOf(const Schedule& schedule, const Pass& pass,
                                const plan::Target& target);

// The one whose transforms have the first of `words`, which it takes off;
// nothing if they do not fit the pass.
std::optional<Shaping> ShapingNamed(std::span<const std::string>& words,
                                    const Schedule& schedule, const Pass& pass,
                                    const plan::Target& target);

// One for each task that transforms.
std::vector<plan::Kernel> KernelsOf(const Shaping& shaping,
                                    const plan::Target& target);

}  // namespace morpho::graph
