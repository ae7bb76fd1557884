module;

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/functional/function_ref.h"

module morpho.codegen.graph.lines;

namespace morpho::codegen {
namespace {

constexpr int64_t kLinesKey = -3;
constexpr int64_t kColumnsKey = -4;
// Each axis has the three numbers of a division, and so have these.
constexpr int kChunkAxis = graph::kMaxRank;
constexpr int kSliceAxis = kChunkAxis + 1;
constexpr int kSlotAxis = kChunkAxis + 2;
enum Role {
  kLinesRole = -1,
  kTermsRole = -2,
  kTurnsRole = -3,
  kRunRole = -4,
  kLastGroupRole = -5,
  kGroupsRole = -6,
  kLastRunRole = -7
};

}  // namespace

Lines::Lines(const graph::Pass& pass, int64_t count, Builder& builder,
             Indexer& indexer, Arrays& arrays)
    : pass_(pass),
      count_(count),
      builder_(builder),
      indexer_(indexer),
      arrays_(arrays) {
  Value group = builder.Add(builder.Convert(Type::kUint64, builder.Group()),
                            builder.ArgumentValue(kFirstGroup));
  const int64_t strands = std::ssize(pass.Strands());
  if (pass.descends)
    group = builder.Subtract(
        arrays.Number({kLinesKey, kLastGroupRole},
                      plan::DivideUp(pass.lines(), count) * strands - 1),
        group);
  std::tie(group_, strand_) = indexer.Divide(
      indexer.Unknown(group, (BoundOn(pass.lines()) / count + 1) * strands - 1,
                      /*uniform=*/true),
      strands);
  if (pass.slice_axes == 0) return;
  Index slice = group_;
  Take(slice, kSliceAxis, pass.lines() / pass.slices() / count, false);
  arrays.UseSlot(Take(slice, kSlotAxis, pass.ring, false));
}

Index Lines::Given(int role, int64_t value) const {
  return arrays_.Given({kLinesKey, role}, value);
}

void Lines::Loop(absl::FunctionRef<void()> body) {
  if (pass_.Count(true) == 1) return body();
  builder_.Loop(
      indexer_.Compute(Given(kTurnsRole, pass_.turns())), [&](Value turn) {
        turn_ = indexer_.Unknown(turn, pass_.turns(), /*uniform=*/true);
        body();
      });
}

Value Lines::IsLastTurn() {
  return builder_.Equal(indexer_.Compute(turn_ + 1),
                        indexer_.Compute(Given(kTurnsRole, pass_.turns())));
}

Value Lines::HasTaken(int64_t turns) {
  return builder_.Less(indexer_.Compute(turns), indexer_.Compute(turn_ + 1));
}

std::pair<Lines, Value> Lines::Ahead(int64_t groups) const {
  Lines ahead = *this;
  const bool loops = pass_.Count(true) > 1;
  Index& index = loops ? ahead.turn_ : ahead.group_;
  const Index later = index + (loops ? 1 : pass_.descends ? -groups : groups);
  const Value exists = indexer_.WithinGiven(
      later, loops ? Given(kTurnsRole, pass_.turns())
                   : Given(kGroupsRole, plan::DivideUp(pass_.lines(), count_)));
  index =
      indexer_.Unknown(indexer_.Compute(indexer_.Select(exists, later, index)),
                       indexer_.RangeOf(index).most, /*uniform=*/true);
  return {ahead, exists};
}

Index Lines::Take(Index& number, int axis, int64_t extent, bool last) {
  return arrays_.Take(number, {kLinesKey, 3 * axis}, extent, last);
}

Index Lines::Confined(const Index& index, Value exists, int64_t count) {
  return indexer_.Unknown(indexer_.Compute(indexer_.Select(exists, index, 0)),
                          BoundOn(count), /*uniform=*/count_ == 1);
}

Value Lines::Has(const Index& line) {
  return count_ == 1 || pass_.slice_axes > 0
             ? builder_.Boolean(true)
             : indexer_.WithinGiven(
                   NumberOf(line),
                   Given(kLinesRole, pass_.lines() / pass_.run()));
}

Index Lines::NumberOf(const Index& line) {
  const int64_t runs = count_ / pass_.run();
  return group_ * runs +
         (runs < count_ ? indexer_.Remainder(line, runs) : line);
}

// The last run begins early, so that all its lines are there and their indices
// differ by constants. Only those that the one before lacks exist.
Index Lines::InRun(const graph::LineAxis& axis, const Index& number,
                   const Index& line, Line& found) {
  const Index first = number * axis.run;
  const Index last = Given(kLastRunRole, axis.extent - axis.run + 1);
  const Index start =
      indexer_.Select(indexer_.WithinGiven(first, last), first, last - 1);
  const Index index = start + indexer_.Divide(line, count_ / axis.run).first;
  found.has_term = found.exists =
      builder_.And(found.exists, indexer_.WithinGiven(index - first, axis.run));
  return index;
}

Lines::Line Lines::Find(const Index& line, int64_t padding) {
  const int count = std::ssize(pass_.axes);
  Line found = {Coordinates(count), Coordinates(count), Has(line)};
  found.has_term = found.exists;
  // In a sweep the lines of a tile differ only along the first axis, so the
  // workgroup divides once for all of them.
  const bool whole_tiles = pass_.slice_axes > 0;
  Index number = whole_tiles
                     ? group_
                     : Confined(NumberOf(line), found.exists, pass_.lines());
  std::optional<Index> chunk;
  for (int axis = 0; axis < count; ++axis) {
    const auto& [extent, summed, spare, run] = pass_.axes[axis];
    const bool last = axis + 1 == count;
    if (!summed) {
      Index index =
          whole_tiles && axis == 0
              ? Take(number, axis, (extent + spare) / count_, last) * count_ +
                    line
              : Take(number, axis, (extent + spare) / run, last);
      if (run > 1) {
        index = InRun(pass_.axes[axis], index, line, found);
      } else if (spare > 0) {
        const Index own =
            arrays_.Given({kColumnsKey, padding}, extent + padding);
        const Value exists = indexer_.WithinGiven(index, own);
        found.has_term = found.exists = builder_.And(found.exists, exists);
        index = indexer_.Select(exists, index, own - 1);
      }
      found.chunk[axis] = found.at[axis] = {index, true};
    } else if (!chunk) {
      found.chunk[axis] = {
          chunk.emplace(Take(number, kChunkAxis, pass_.chunks, last)), true};
    }
  }
  if (!chunk) return found;
  const int64_t terms = pass_.Count(true);
  Index term = turn_;
  if (pass_.chunks > 1 || pass_.reach) {
    term = pass_.reach
               ? indexer_.Scale(*chunk,
                                Given(kRunRole, pass_.turns() - *pass_.reach)) +
                     turn_ - *pass_.reach
               : indexer_.Scale(turn_, Given(3 * kChunkAxis, pass_.chunks)) +
                     *chunk;
    found.frame = term;
    const Value exists = indexer_.WithinGiven(term, Given(kTermsRole, terms));
    found.has_term = builder_.And(found.exists, exists);
    term = Confined(term, exists, terms);
  }
  for (int axis = 0; axis < count; ++axis) {
    const bool last =
        std::none_of(pass_.axes.begin() + axis + 1, pass_.axes.end(),
                     [](const graph::LineAxis& later) { return later.summed; });
    if (pass_.axes[axis].summed)
      found.at[axis] = {Take(term, axis, pass_.axes[axis].extent, last), true};
  }
  return found;
}

}  // namespace morpho::codegen
