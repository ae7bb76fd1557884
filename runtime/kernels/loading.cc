module;

#include <cstddef>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"

module morpho.runtime.kernels.loading;

import morpho.runtime.kernels.long_tables;

namespace morpho::runtime {

void Kernels::BindTables(
    absl::FunctionRef<std::optional<Binding>(const twiddle::Table&)> find) {
  auto pass = launches.passes.begin();
  for (const codegen::Entry& entry : entries) {
    for (const codegen::Program& program : entry.passes) {
      for (int index = 0; index < std::ssize(program.tables); ++index) {
        if (const std::optional<Binding> binding = find(program.tables[index]))
          pass->bindings.emplace_back(*binding).space =
              codegen::kFirstTable + index;
      }
      pass++->slice_number = program.slice_number;
    }
  }
}

absl::StatusOr<Loaded> Load(Device& device, Kernels kernels) {
  for (const codegen::Entry& entry : kernels.entries)
    MORPHO_RETURN_IF_ERROR(codegen::Verify(entry));
  Loaded loaded = {.launches = std::move(kernels.launches),
                   .words = std::move(kernels.words),
                   .binary = kernels.binary};
  MORPHO_ASSIGN_OR_RETURN(loaded.tables,
                          UploadTables(device, kernels.entries, MakeLongTable));
  for (size_t pass = 0; pass < loaded.tables.regions.size(); ++pass)
    loaded.launches.passes[pass].tables = loaded.tables.regions[pass];
  MORPHO_ASSIGN_OR_RETURN(loaded.module,
                          device.Load(std::move(kernels.entries)));
  return loaded;
}

}  // namespace morpho::runtime
