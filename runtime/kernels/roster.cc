module;

#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.kernels.roster;

import morpho.base.parallel;
import morpho.codegen;
import morpho.runtime.kernels.launches;
import morpho.twiddle;

namespace morpho::runtime {
namespace {

// What goes to the device: each workgroup's member, the records, and a block of
// tables for each length.
class Image {
 public:
  Image(const plan::Group& group, const plan::Kernel& kernel,
        const Loaded& loaded, int alignment)
      : group_(group), kernel_(kernel), alignment_(alignment) {
    for (const twiddle::Table& table : loaded.tables.missing) {
      if (table.multiple == 0 || absl::c_linear_search(tables_, table))
        continue;
      tables_.push_back(table);
      offsets_.push_back(offsets_.back() +
                         plan::RoundUp(twiddle::Bytes(table), alignment));
    }
  }

  void Add(const plan::PlacedMember& member) {
    const int64_t length = plan::ComplexLength(group_, member);
    const int64_t block =
        blocks_.try_emplace(length, std::ssize(blocks_)).first->second;
    const int bytes = plan::Bytes(group_.scalar);
    std::vector<int64_t> record(codegen::kNumberSlots + kernel_.numbers.size());
    record[codegen::kStartSlot] = groups();
    record[codegen::kLinesSlot] = member.count;
    record[codegen::kInputSlot] = member.offsets.input * bytes;
    record[codegen::kOutputSlot] = member.offsets.output * bytes;
    record[codegen::kTablesSlot] = block * offsets_.back();
    record[codegen::kScaleSlot] =
        kernel_.precision == plan::Scalar::kDouble
            ? std::bit_cast<int64_t>(member.scale)
            : std::bit_cast<uint32_t>(static_cast<float>(member.scale));
    const auto give = [&](const plan::Given& number, int64_t value) {
      if (number) record[codegen::kNumberSlots + *number] = value;
    };
    give(kernel_.length, length);
    for (const plan::Side side : plan::kSides) {
      give(kernel_.accesses[side].strides[0], member.strides[side] * bytes);
      give(kernel_.accesses[side].strides[1], member.distances[side] * bytes);
    }
    roster_.resize(groups() + plan::DivideUp(member.count, kernel_.lines()),
                   records_.size() / record.size());
    absl::c_copy(record, std::back_inserter(records_));
  }

  int64_t groups() const { return std::ssize(roster_); }
  int64_t size() const {
    return blocks_start() + std::ssize(blocks_) * offsets_.back();
  }

  std::vector<std::byte> Bytes() const {
    std::vector<std::byte> bytes(size());
    absl::c_copy(std::as_bytes(std::span(roster_)), bytes.begin());
    absl::c_copy(std::as_bytes(std::span(records_)),
                 bytes.begin() + records_start());
    const std::vector<std::pair<int64_t, int64_t>> blocks(blocks_.begin(),
                                                          blocks_.end());
    ParallelFor(std::ssize(blocks), [&](int64_t index) {
      const auto [length, block] = blocks[index];
      for (size_t which = 0; which < tables_.size(); ++which) {
        twiddle::Table table = tables_[which];
        table.modulus = table.multiple * length;
        twiddle::Fill(table, std::span(bytes).subspan(
                                 blocks_start() + block * offsets_.back() +
                                     offsets_[which],
                                 twiddle::Bytes(table)));
      }
    });
    return bytes;
  }

  // Where `table` is, if the image is at `base`.
  Region RegionOf(const twiddle::Table& table, std::byte* base) const {
    if (table.content == twiddle::Content::kRoster)
      return {base, 0, groups() * int64_t{sizeof(uint32_t)}};
    if (table.content == twiddle::Content::kRecords)
      return {base + records_start(), 0,
              std::ssize(std::as_bytes(std::span(records_)))};
    const int64_t start =
        blocks_start() +
        offsets_[absl::c_find(tables_, table) - tables_.begin()];
    return {base + start, 0, size() - start};
  }

 private:
  int64_t records_start() const {
    return plan::RoundUp(std::ssize(std::as_bytes(std::span(roster_))),
                         alignment_);
  }
  int64_t blocks_start() const {
    return records_start() +
           plan::RoundUp(std::ssize(std::as_bytes(std::span(records_))),
                         alignment_);
  }

  const plan::Group& group_;
  const plan::Kernel& kernel_;
  const int alignment_;
  // Those of a block, with the place of each and then their end.
  std::vector<twiddle::Table> tables_;
  std::vector<int64_t> offsets_ = {0};
  // The number of each length's block.
  std::map<int64_t, int64_t> blocks_;
  std::vector<uint32_t> roster_;
  std::vector<int64_t> records_;
};

}  // namespace

absl::StatusOr<Memory> AddRoster(Device& device, const plan::Group& group,
                                 std::span<const int> members,
                                 const plan::Kernel& kernel, Loaded& loaded) {
  Image image(group, kernel, loaded, device.target().segment_bytes);
  for (const int member : members) image.Add(group.members[member]);
  MORPHO_ASSIGN_OR_RETURN(Memory memory, device.Allocate(image.size()));
  MORPHO_RETURN_IF_ERROR(
      device.Upload(memory.get(), image.Bytes().data(), image.size()));
  loaded.launches.sweeps = {{}};
  PassLaunches& pass = loaded.launches.passes.front();
  pass.slice_lines = image.groups() * pass.tile_lines;
  auto missing = loaded.tables.missing.begin();
  for (Region& table : pass.tables) {
    if (table.pointer == nullptr)
      table = image.RegionOf(*missing++, memory.get());
  }
  return memory;
}

}  // namespace morpho::runtime
