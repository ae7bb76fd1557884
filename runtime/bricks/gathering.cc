module;

#include <cstdint>
#include <cstring>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"

module morpho.runtime.bricks.gathering;

import morpho.plan;

namespace morpho::runtime {
namespace {

// Lists of numbers, each after its length.
void Append(const plan::Extents& numbers, std::string& bytes) {
  const int64_t count = std::ssize(numbers);
  bytes.append(reinterpret_cast<const char*>(&count), sizeof(count));
  bytes.append(reinterpret_cast<const char*>(numbers.data()),
               sizeof(int64_t) * count);
}

plan::Extents Consume(std::string_view& bytes) {
  int64_t count = 0;
  bytes.remove_prefix(
      bytes.copy(reinterpret_cast<char*>(&count), sizeof(count)));
  plan::Extents numbers(count);
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(numbers.data()),
                                 sizeof(int64_t) * count));
  return numbers;
}

}  // namespace

absl::StatusOr<plan::Field> GatherField(const plan::Field& own, bool backward,
                                        Transport& transport) {
  const plan::Description& whole = own.whole;
  std::string transform = absl::StrFormat(
      "%d %d %d %d %d %a %s; %s;", static_cast<int>(whole.kind),
      static_cast<int>(whole.scalar), backward, whole.in_place,
      own.filter.has_value(), own.scale, absl::StrJoin(whole.shape, " "),
      absl::StrJoin(whole.axes, " "));
  for (const plan::Side side : plan::kSides) {
    Append(own.Shape(side), transform);
    Append(whole.firsts[side], transform);
  }
  std::string bytes = transform;
  for (const plan::Side side : plan::kSides) {
    for (const plan::Brick& brick : own.bricks[side]) {
      Append({side == plan::Side::kOutput, brick.owner.device, brick.index},
             bytes);
      Append(brick.box.lower, bytes);
      Append(brick.box.upper, bytes);
    }
  }
  MORPHO_ASSIGN_OR_RETURN(const std::vector<std::string> all,
                          transport.Gather(bytes));

  plan::Field field = {.whole = whole,
                       .scale = own.scale,
                       .rank_count = transport.rank_count(),
                       .filter = own.filter};
  for (int rank = 0; rank < field.rank_count; ++rank) {
    std::string_view rest = all[rank];
    if (!rest.starts_with(transform))
      return Invalid("rank ", rank, " has another problem than rank ",
                     transport.rank());
    rest.remove_prefix(transform.size());
    while (!rest.empty()) {
      const plan::Extents head = Consume(rest);
      const plan::Side side =
          head[0] != 0 ? plan::Side::kOutput : plan::Side::kInput;
      plan::Brick brick = {{Consume(rest), Consume(rest)},
                           {rank, static_cast<int>(head[1])},
                           static_cast<int>(head[2])};
      if (rank == transport.rank())
        brick.strides = own.bricks[side][brick.index].strides;
      (side == plan::Side::kOutput ? field.bricks.output : field.bricks.input)
          .push_back(std::move(brick));
    }
  }
  return field;
}

}  // namespace morpho::runtime
