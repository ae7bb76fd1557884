module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/hash/hash.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.table_memory;

import morpho.plan;
import morpho.runtime.cache.shared_cache;
import morpho.twiddle;

namespace morpho::runtime {
namespace {

using Key = std::pair<const Device*, std::vector<twiddle::Table>>;

struct KeyHash {
  size_t operator()(const Key& key) const {
    return absl::HashOf(key.second.size(), key.second.front().modulus,
                        key.second.back().modulus);
  }
};

// `offsets` has the place of each table, and then their end.
absl::StatusOr<std::shared_ptr<const Memory>> Upload(
    Device& device, std::span<const twiddle::Table> tables,
    std::span<const int64_t> offsets) {
  // The device is asked first, so that a hopeless size fails at once.
  MORPHO_ASSIGN_OR_RETURN(Memory memory, device.Allocate(offsets.back()));
  std::vector<std::byte> bytes(offsets.back());
  for (size_t index = 0; index < tables.size(); ++index) {
    twiddle::Fill(tables[index],
                  std::span(bytes).subspan(offsets[index],
                                           twiddle::Bytes(tables[index])));
  }
  MORPHO_RETURN_IF_ERROR(
      device.Upload(memory.get(), bytes.data(), offsets.back()));
  return std::make_shared<Memory>(std::move(memory));
}

}  // namespace

std::vector<std::vector<Region>> TableMemory::With(
    const Region& spectrum) const {
  std::vector<std::vector<Region>> filled = regions;
  for (std::vector<Region>& tables : filled) {
    std::ranges::replace_if(
        tables, [](const Region& table) { return table.pointer == nullptr; },
        spectrum);
  }
  return filled;
}

absl::StatusOr<TableMemory> UploadTables(
    Device& device, std::span<const codegen::Entry> entries) {
  std::vector<const codegen::Program*> programs;
  for (const codegen::Entry& entry : entries) {
    for (const codegen::Program& pass : entry.passes) programs.push_back(&pass);
  }
  std::vector<twiddle::Table> tables;
  std::vector<int64_t> offsets = {0};
  for (const codegen::Program* program : programs) {
    for (twiddle::Table table : program->tables) {
      table.alias = 0;
      if (table.content == twiddle::Content::kSpectrum ||
          std::ranges::find(tables, table) != tables.end())
        continue;
      tables.push_back(table);
      offsets.push_back(
          offsets.back() +
          plan::RoundUp(twiddle::Bytes(table), device.target().segment_bytes));
    }
  }

  TableMemory result;
  if (!tables.empty()) {
    static absl::NoDestructor<SharedCache<Key, Memory, KeyHash>> cache;
    MORPHO_ASSIGN_OR_RETURN(result.memory, cache->Get({&device, tables}, [&] {
      return Upload(device, tables, offsets);
    }));
  }
  for (const codegen::Program* program : programs) {
    std::vector<Region>& regions = result.regions.emplace_back();
    for (twiddle::Table table : program->tables) {
      table.alias = 0;
      const auto index = std::ranges::find(tables, table) - tables.begin();
      regions.push_back(table.content == twiddle::Content::kSpectrum
                            ? Region()
                            : Region{result.memory->get() + offsets[index], 0,
                                     twiddle::Bytes(table)});
    }
  }
  return result;
}

}  // namespace morpho::runtime
