module;

#include <cstddef>
#include <cstdint>
#include <vector>

module morpho.codegen.graph.overlap;

namespace morpho::codegen {
namespace {
using graph::Task;

// The ring of each line has the running sums of one frame, in blocks of a
// hop. Each turn completes one block, which becomes the last of the next
// frame.
Address RingAddress(Workgroup& group, const Index& line, const Index& element,
                    const Index& turn) {
  const int index = group.Overlapper();
  const int64_t hop =
      group.schedule.graph[group.pass.tasks[index].overlap].step;
  const int64_t blocks = group.pass.reach.value() + 1;
  const auto [block, within] = group.indexer.Divide(element, hop);
  const Index shifted =
      block + group.indexer.Unknown(
                  group.indexer.Compute(group.indexer.Remainder(turn, blocks)),
                  blocks - 1);
  const Index place = group.indexer.Select(group.indexer.Less(shifted, blocks),
                                           shifted, shifted - blocks) *
                          hop +
                      within;
  return group.indexer.AddressOf(
      kLds, (group.pass.columns.output ? place * group.shaping.lines + line
                                       : line * (blocks * hop) + place) *
                    group.BytesOf(index) +
                group.results[index].lds_start);
}

}  // namespace
void ClearRing(Workgroup& group) {
  const int index = group.Overlapper();
  for (const Port& port : group.Distribute(
           {(group.pass.reach.value() + 1) *
            group.schedule.graph[group.pass.tasks[index].overlap].step}))
    group.StoreLds(index,
                   RingAddress(group, port.line, port.indices.front(), 0),
                   port.exists, group.Zero(index));
}

void OverlapAndAdd(Workgroup& group, int index) {
  const Task& task = group.pass.tasks[index];
  const graph::Node& overlap = group.schedule.graph[task.overlap];
  const int element_axis = overlap.axis + 1;
  const std::vector<Port> ports = group.PortsOf(task);
  std::vector<Point> points;
  points.reserve(ports.size());
  for (const Port& port : ports)
    points.push_back(group.PointOf(task, port, {&element_axis, 1},
                                   group.lines.Find(port.line).at));
  std::vector<Complex> sums(ports.size());
  const auto cell = [&](const Port& port) {
    return RingAddress(group, port.line, port.indices.front(),
                       group.lines.turn());
  };
  group.evaluator.Evaluate(
      {{task.node, false, points, [&](size_t which, Complex value) {
          const Port& port = ports[which];
          sums[which] =
              Add(group.builder, group.LoadLds(index, cell(port), port.exists),
                  value);
        }}});
  for (size_t which = 0; which < ports.size(); ++which)
    group.StoreLds(
        index, cell(ports[which]),
        group.builder.And(ports[which].exists,
                          group.lines.Find(ports[which].line).has_term),
        sums[which]);
  group.builder.Barrier();

  points.clear();
  group.results[index].ports = group.Distribute({overlap.step});
  for (Port& port : group.results[index].ports) {
    port.value = group.LoadLds(index, cell(port), port.exists);
    group.StoreLds(index, cell(port), port.exists, group.Zero(index));
    const Lines::Line line = group.lines.Find(port.line);
    const Index time = line.frame * overlap.step + port.indices.front() -
                       group.arrays.Given({task.overlap, 0}, overlap.first);
    const int64_t extent = overlap.shape[overlap.axis];
    const Value wanted = group.builder.And(
        group.lines.HasTaken(group.pass.reach.value()),
        group.indexer.WithinGiven(
            time, group.arrays.Given({task.overlap, 1}, extent)));
    port.indices = {group.indexer.Unknown(group.indexer.Compute(time), extent)};
    Point& point = points.emplace_back(
        group.PointOf(task, port, {&element_axis, 1}, line.at));
    point.at.erase(point.at.begin() + overlap.axis);
    point.at[overlap.axis].given = true;
    point.exists =
        group.builder.And(group.builder.And(port.exists, line.exists), wanted);
  }
  group.evaluator.Hold(task.overlap, true);
  group.evaluator.Evaluate(
      {{task.result, task.defines, points, [&](size_t which, Complex value) {
          group.arrays.Store(task.place, points[which].at, points[which].exists,
                             value);
        }}});
  group.evaluator.Hold(task.overlap, false);
}

}  // namespace morpho::codegen
