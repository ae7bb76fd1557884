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
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.kernels.table_memory;

import morpho.plan;
import morpho.runtime.cache.shared_cache;
import morpho.twiddle;

namespace morpho::runtime {
namespace {

// From here on, the host takes about as long for a spectrum as the compiler
// does for the kernels that compute it.
constexpr int64_t kLeastLongModulus = 1 << 18;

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
    std::span<const int64_t> offsets, TableMaker maker) {
  // The device is asked first, so that a hopeless size fails at once.
  MORPHO_ASSIGN_OR_RETURN(Memory memory, device.Allocate(offsets.back()));
  // Each run of tables that the host makes goes up in one copy.
  std::vector<std::byte> bytes;
  const auto upload = [&](int64_t end) {
    const std::vector<std::byte> run = std::exchange(bytes, {});
    return run.empty() ? absl::OkStatus()
                       : device.Upload(memory.get() + end - std::ssize(run),
                                       run.data(), std::ssize(run));
  };
  for (size_t index = 0; index < tables.size(); ++index) {
    const twiddle::Table& table = tables[index];
    if (maker != nullptr && IsLong(table)) {
      MORPHO_RETURN_IF_ERROR(upload(offsets[index]));
      MORPHO_RETURN_IF_ERROR(
          maker(device, table, memory.get() + offsets[index]));
      continue;
    }
    const size_t start = bytes.size();
    bytes.resize(start + offsets[index + 1] - offsets[index]);
    twiddle::Fill(table,
                  std::span(bytes).subspan(start, twiddle::Bytes(table)));
  }
  MORPHO_RETURN_IF_ERROR(upload(offsets.back()));
  return std::make_shared<Memory>(std::move(memory));
}

}  // namespace

bool IsLong(const twiddle::Table& table) {
  return (table.content == twiddle::Content::kChirp ||
          table.content == twiddle::Content::kBluesteinFilter) &&
         table.modulus >= kLeastLongModulus;
}

absl::StatusOr<TableMemory> UploadTables(
    Device& device, std::span<const codegen::Entry> entries, TableMaker maker) {
  std::vector<const codegen::Program*> programs;
  for (const codegen::Entry& entry : entries) {
    for (const codegen::Program& pass : entry.passes) programs.push_back(&pass);
  }
  std::vector<twiddle::Table> tables;
  std::vector<int64_t> offsets = {0};
  for (const codegen::Program* program : programs) {
    for (twiddle::Table table : program->tables) {
      table.alias = 0;
      if (!twiddle::IsConstant(table) ||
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
      return Upload(device, tables, offsets, maker);
    }));
  }
  for (const codegen::Program* program : programs) {
    std::vector<Region>& regions = result.regions.emplace_back();
    for (twiddle::Table table : program->tables) {
      table.alias = 0;
      const auto index = std::ranges::find(tables, table) - tables.begin();
      if (!twiddle::IsConstant(table)) result.missing.push_back(table);
      regions.push_back(!twiddle::IsConstant(table)
                            ? Region()
                            : Region{result.memory->get() + offsets[index], 0,
                                     twiddle::Bytes(table)});
    }
  }
  return result;
}

}  // namespace morpho::runtime
