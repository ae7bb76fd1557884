module;

#include <algorithm>
#include <cstdint>
#include <utility>

module morpho.plan.schemes.any_length;

import morpho.plan.schemes.chain;
import morpho.plan.schemes.real;

namespace morpho::plan {
namespace {

// Padded lengths are powers of two, from 512 on also three times one, and from
// 1024 on five times. Below those, a compile and a launch cost more than
// padding.
constexpr int64_t kLeastPaddedLength = 32;
constexpr int64_t kLeastWithThree = 512;
constexpr int64_t kLeastWithFive = 1024;
// Enough for starting and draining not to count.
constexpr int64_t kStandInElements = 1 << 26;

bool IsOdd(const Group& group, const PlacedMember& member) {
  return group.kind != Kind::kComplex && member.length % 2 == 1;
}

Lay LayOf(const Group& group, const PlacedMember& member, Side side) {
  const bool real = IsReal(group.kind, side);
  const int64_t element = real ? 1 : 2;
  const int64_t distance = member.count > 1 ? member.distances[side] : 0;
  const bool aligned = !real || IsOdd(group, member) ||
                       (member.offsets[side] | distance) % 2 == 0;
  if (member.strides[side] == element && aligned) return Lay::kRows;
  return distance == element ? Lay::kColumns : Lay::kScattered;
}

}  // namespace

int64_t ComplexLength(const Group& group, const PlacedMember& member) {
  return group.kind == Kind::kComplex || IsOdd(group, member)
             ? member.length
             : member.length / 2;
}

Family FamilyOf(const Group& group, const PlacedMember& member) {
  const int64_t least = std::max(
      2 * (ComplexLength(group, member) + (group.kind != Kind::kComplex)),
      kLeastPaddedLength);
  return {
      IsOdd(group, member),
      {LayOf(group, member, Side::kInput), LayOf(group, member, Side::kOutput)},
      CeilingWithOddPartBelow(least, least > kLeastWithFive    ? 6
                                     : least > kLeastWithThree ? 4
                                                               : 2)};
}

Problem StandInFor(const Group& group, const Family& family) {
  const int64_t padded = family.padded_length;
  const int64_t count = FloorWithOddPartBelow(kStandInElements / padded, 2);
  const bool real = group.kind != Kind::kComplex;
  // One less is odd, and leaves a quarter of `padded` pairs to untangle, which
  // divide evenly among the threads.
  const int64_t longest = padded / 2 - real;
  Problem problem = {
      .kind = group.kind,
      .scalar = group.scalar,
      .dimensions = {{longest * (real && !family.odd ? 2 : 1)}, {count}},
      .rank = 1};
  Dimension& axis = problem.dimensions[0];
  Dimension& loop = problem.dimensions[1];
  for (const Side side : kSides) {
    const Lay lay = family.lays[side];
    const int64_t element = NumbersOfElement(problem, side);
    axis.strides[side] = element * (lay == Lay::kRows      ? 1
                                    : lay == Lay::kColumns ? count
                                                           : 2);
    loop.strides[side] = lay == Lay::kColumns
                             ? element
                             : axis.strides[side] * Extent(problem, side, 0);
    axis.given_strides[side] = lay != Lay::kRows;
    loop.given_strides[side] = lay != Lay::kColumns;
  }
  return problem;
}

Node AnyLengthTree(const Problem& stand_in, const Family& family) {
  const bool real = stand_in.kind != Kind::kComplex;
  const int64_t length = stand_in.dimensions.front().length;
  Axis axis = {.length = length};
  if (real)
    axis =
        ComplexAxis(axis, IsReal(stand_in.kind, Side::kInput) ? Side::kInput
                                                              : Side::kOutput);
  Node pass = {.pieces = {PieceOf(axis, {axis.length}, 0)}};
  pass.pieces.front().padded_length = family.padded_length;
  return real ? Node{RealScheme(length), {std::move(pass)}} : pass;
}

}  // namespace morpho::plan
