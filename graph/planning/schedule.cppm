// All that one execution does: passes, and a place in memory for what lies
// between them. A graph is cut into such passes. A plan is a schedule of one
// planned pass, a convolution of two, and a group of one for each kernel.

module;

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

export module morpho.graph.planning.schedule;

export import morpho.graph;
export import morpho.assign;

export namespace morpho::graph {

// One of the caller's arrays, a part of the work buffer, or where an index that
// is out of range is reported.
struct Buffer {
  enum class Role { kInput, kOutput, kTemporary, kReport };

  Role role = Role::kTemporary;
  // Of the input or the output; of a temporary, its first byte.
  int64_t number = 0;
  // The bytes that it lies in, from its element zero on.
  int64_t begin = 0;
  int64_t end = 0;
  // If not 0, it is a ring of slots of this size, each for one slice of a
  // sweep.
  int64_t slot_bytes = 0;

  // The rest is what a caller's pointer is checked against.
  std::string name = {};
  int alignment = 1;
  // Whether the usual kernels need twice that.
  bool paired = false;
  // Whether nothing else may lie in its gaps.
  bool dense = true;
  // Whether results wait in it between two passes.
  bool intermediate = false;
  // Whether it has a callback in source form, and why it takes none as a
  // function; empty if it does.
  bool has_source = false;
  std::string_view refusal = "only a plan has callbacks";

  int64_t bytes() const { return end - begin; }
};

// An array within a buffer.
struct Place {
  int buffer = 0;
  // In elements.
  int64_t offset = 0;
  Layout layout = {};
  // For a temporary: the elements of each row, and those of its last sector
  // that hold nothing.
  int64_t row = 0;
  int64_t padding = 0;
};

// One part of a pass's work on a tile.
struct Task {
  enum class Kind {
    // Transforms the operand of `node`. The result stays in the workgroup.
    kTransform,
    // These write to `place`: the elements of `node`; their sums over the
    // pass's summed axes, for each chunk; the sum of all that the workgroup
    // has.
    kStore,
    kAccumulate,
    kTotal,
    // Adds the elements of `node` to the frames before them, and writes those
    // of `result` that no later frame reaches.
    kOverlap,
    // Brings the elements of the kAddressed `node` to `place`, by atomics.
    kScatter,
    // Reduces the elements of `node` on each line to one of `result`, which
    // stays in the workgroup.
    kAlongLine,
    // Computes `node` from the elements that a thread holds of its producer.
    // They stay in the workgroup, as those of the kStored `result`.
    kHold,
    // Writes `node`, which has a kernel of its own, to `place`. It is the only
    // task of its pass, which has no lines.
    kOwnKernel,
  };

  Kind kind = Kind::kStore;
  int node = 0;
  Place place = {};
  // Whether `place` is the place of `node`, which so must be computed, not
  // read.
  bool defines = false;
  // The axis of `node` for each of the pass's. Its others are local to a tile.
  std::vector<int> lines = {};
  // The earlier tasks that it reads, of those whose threads hold elements.
  std::vector<int> reads = {};
  // The last node that it reads of those that its pass holds; -1 for none.
  // Tasks that agree in it do not wait for each other.
  int last_read = -1;
  // One of those with as many elements along each local axis. A thread then
  // takes the elements that it holds of that one. -1 for none.
  int producer = -1;
  // Whether it reads no other elements of its producer.
  bool follows = false;
  // For kOverlap: the overlap-add of `node`, and what is made of that element
  // by element. `defines` is then said of the last.
  int overlap = 0;
  int result = 0;
  // What a sum is, in its kind's description.
  Reduction reduction = Reduction::kSum;
  // About how many its expression has.
  int instructions = 0;

  bool transforms() const { return kind == Kind::kTransform; }
  // Whether its result stays with its threads, element by element.
  bool produces() const { return transforms() || kind == Kind::kHold; }
  bool sums() const { return !produces() && kind != Kind::kStore; }
  // Whether its result stays in the workgroup, and the node of that.
  bool holds() const { return produces() || kind == Kind::kAlongLine; }
  int held() const { return transforms() ? node : result; }

  // Its producer in a tile of `lines`. To reduce one of several lines, threads
  // take elements of their own.
  int ProducerIn(int64_t lines) const {
    return kind == Kind::kAlongLine && lines > 1 ? -1 : producer;
  }
};

// An axis that counts the lines of a pass, as its tasks have it in common.
struct LineAxis {
  int64_t extent = 1;
  // Whether a workgroup loops over it instead.
  bool summed = false;
  // Lines after its last that do nothing, so that tiles begin with a sector.
  int64_t spare = 0;
  // Where each element is a line: how many neighbours along it a thread takes.
  int64_t run = 1;
};

// One way in which a pass reads or writes a buffer.
struct Access {
  int buffer = 0;
  bool writes = false;
  // For each of the pass's axes, the stride of the array's axis that always has
  // the same index; 0 if none has.
  std::vector<int64_t> strides = {};
  // Whether what it moves should leave the cache first.
  bool streams = false;
  // For a read: the array; whether a transform takes it; and if each line reads
  // about a run of neighbours, how many.
  Place place = {};
  bool transforms = false;
  int64_t run = 0;
  // And for each axis of its task, the least stride that it moves by; 0 if
  // none.
  std::vector<int64_t> steps = {};
};

// The two planes of each of a plan's arrays, its spectrum and its work buffer.
enum PlanArray {
  kPlanInput,
  kPlanOutput = 2,
  kPlanSpectrum = 4,
  kPlanWork,
  kPlanArrays
};

// The byte of a buffer at which an array has its element zero.
struct Origin {
  int buffer = 0;
  int64_t offset = 0;
};

// Kernels only transform forward; backward is the same between conjugations.
// These multiply the imaginary parts of the input, and the two of the result.
using Factors = std::array<double, 3>;

// The planner's passes for a transform, or for two that make a round trip.
struct Planned {
  assign::Plan plan = {};
  // By PlanArray, those that a pass reads or writes itself.
  std::array<std::optional<Origin>, kPlanArrays> arrays = {};
  Factors factors = {1, 1, 1};
  plan::DimensionAxes axes = {};
  // What it is for, if its schedule has others and no graph.
  std::string title = {};
  // If set, its one kernel takes any length, and serves these members.
  std::shared_ptr<const plan::Group> group = {};
  std::vector<int> members = {};
};

// One trip through memory, or those of one plan.
struct Pass {
  std::vector<Task> tasks = {};
  // That of all its transforms; with none, kDouble if a task has 64 bits.
  plan::Scalar precision = plan::Scalar::kSingle;
  // Fastest first.
  std::vector<LineAxis> axes = {};
  // The terms of its sums are distributed to this many lines, which are counted
  // in the place of the first summed axis.
  int64_t chunks = 1;
  // If set, the one summed axis counts frames, each of which reaches into this
  // many after it. A chunk is then a run of frames, and begins as many early.
  std::optional<int64_t> reach = {};
  // Whether neighbours in memory are mostly on neighbouring lines, in what it
  // reads and in what it writes.
  plan::PerSide<bool> columns = {};
  // If set, it transforms nothing, and its threads loop along their lines.
  // Without either, each element is a line.
  bool loops_along_lines = false;
  // About what it reads and writes.
  double bytes = 0;
  // Whether it takes its lines from the last to the first. Every second pass
  // does, and so begins with what the one before left in the cache.
  bool descends = false;
  std::vector<Access> accesses = {};
  // In a sweep of several passes: how many of the last axes count its slices,
  // and the slots of its rings.
  int slice_axes = 0;
  int64_t ring = 1;
  // If set, its transforms come first, and none has lines. With no graph, it
  // has no tasks.
  std::optional<Planned> planned = {};

  // The product of the extents that are `summed`, or not.
  int64_t Count(bool summed) const;
  int64_t lines() const { return Count(false) * chunks; }
  int64_t turns() const {
    return plan::DivideUp(Count(true) + reach.value_or(0), chunks) +
           reach.value_or(0);
  }
  bool transforms() const {
    return std::ranges::any_of(tasks, &Task::transforms);
  }
  bool has_own_kernel() const {
    return std::ranges::count(tasks, Task::Kind::kOwnKernel, &Task::kind) > 0;
  }
  // It must have one.
  const Task& FirstTransform() const {
    return *std::ranges::find_if(tasks, &Task::transforms);
  }
  // Those of the expressions of all its tasks.
  int instructions() const;
  int64_t slices() const;
  // That of the one axis which may have one.
  int64_t run() const;
  // Makes axis `order[i]` its axis i.
  void Reorder(std::span<const int> order);
  // The last task that reads `task`; itself if none does.
  int LastReader(int task) const;
  bool FeedsTransform(int task) const;
  // Those of the transform `task`. The last transforms turn the lines, or the
  // first if a result is stored on the way.
  plan::PerSide<bool> ColumnsOf(int task) const;
  // Whether the result of `task` is done with before another transform needs
  // the LDS.
  bool Overlays(int task) const;
  // The first of the tasks that hand elements to one another with `task`.
  int ComponentOf(int task) const;
  // The tasks of each kind of workgroup. Components that only transform and
  // store each have their own, which leaves them more registers; but not in a
  // sweep, where each workgroup costs more to begin.
  std::vector<std::vector<int>> Strands() const;
};

// Successive passes that are one kernel, or one pass by itself.
struct Sweep : assign::Sweep {
  // The buffer of a relay.
  int counters = 0;
  // If it was tuned, the plan::ShapeWord() of each of its fused transforms.
  std::vector<std::string> recipe = {};
};

// How a graph is planned.
struct Settings {
  // How work memory is traded for speed, and the most that there may be.
  assign::Strategy strategy = assign::Strategy::kBalance;
  int64_t work_bytes = plan::kNoWorkLimit;
  // Plans each transform that is left whole.
  std::function<absl::StatusOr<assign::Plan>(
      const plan::Problem&, const plan::Target&, assign::Strategy)>
      planner = assign::Assign;
};

struct Schedule {
  Graph graph = {};
  // The transforms that the planner cuts. Any other fits a tile.
  std::set<int> uncut = {};
  // As ExactNodes() gives.
  std::vector<bool> exact = {};
  // The inputs, the outputs, and then the temporaries.
  std::vector<Buffer> buffers = {};
  // Where each node is read from, by the passes that do not compute it.
  std::vector<std::optional<Place>> places = {};
  std::vector<Pass> passes = {};
  std::vector<Sweep> sweeps = {};
  int64_t work_bytes = 0;
  int work_alignment = 1;
  // Whether each output is the input of its number.
  bool in_place = false;
  // If an index may be out of range: where the extent of its axis is then
  // stored, or -1 for a point.
  std::optional<Place> report = {};

  std::span<const Pass> PassesOf(const Sweep& sweep) const {
    return std::span(passes).subspan(sweep.first_pass, sweep.pass_count);
  }
};

// The axes of the node of `task` that are local and have several elements, and
// their extents.
std::vector<int> LocalAxes(const Graph& graph, const Task& task);
Shape LocalShape(const Graph& graph, const Task& task);

// The least that a memory writes without reading it first.
inline constexpr int kSectorBytes = 32;

// What the rows of a temporary are padded to, and so the columns of a pass:
// whole sectors unless they are short, and whole pairs of them if they are
// long.
constexpr int64_t PaddedExtent(int64_t extent, int element_bytes) {
  const int64_t sector = kSectorBytes / element_bytes;
  return extent < 4 * sector
             ? extent
             : plan::RoundUp(extent,
                             extent < 64 * sector ? sector : 2 * sector);
}

// The most lines that a thread may take of a pass with no transform, for its
// kernel to stay short.
int64_t MostRounds(const Pass& pass);

// The lines of a workgroup, in a pass where each is an element.
inline constexpr int kMapThreads = 256;
int64_t MapLines(const Pass& pass, const plan::Target& target);

// How many trips through memory it takes.
int CountPasses(const Schedule& schedule);

// For people to read, with a few words on the kernel of each pass.
std::string ToString(const Schedule& schedule,
                     std::span<const std::string> kernels);

}  // namespace morpho::graph
