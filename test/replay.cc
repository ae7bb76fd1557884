module;

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

module morpho.test.replay;

import morpho.codegen;
import morpho.runtime;

namespace morpho::test {
namespace {

constexpr int kCellBytes = 2;
constexpr int64_t kSeveralGroups = -1;

}  // namespace

void Replay::Begin(const std::byte* arena, std::vector<Right> rights,
                   bool same_slabs) {
  *this = {};
  same_slabs_ = same_slabs;
  arena_ = arena;
  cells_.resize(rights.size() / kCellBytes);
  rights_ = std::move(rights);
}

const char* Replay::Check(bool writes, Use use, size_t byte) {
  if (byte >= rights_.size() ||
      rights_[byte] < (writes ? Right::kReadAndWrite : Right::kRead)) {
    return "touches memory that is not its own";
  }
  Cell& cell = cells_[byte / kCellBytes];
  const auto by_another = [&](Use other) {
    return other.pass == use.pass && other.slice == use.slice &&
           other.group != use.group;
  };
  if (by_another(cell.written) || (writes && by_another(cell.read))) {
    return "races with another workgroup";
  }
  if (writes) {
    cell.written = use;
    return nullptr;
  }
  if (cell.written.pass != use.pass - 1 ||
      (use.pass > 0 && same_slabs_ && cell.written.slice != use.slice)) {
    return "reads what is not the result of the pass before";
  }
  cell.read = {use.pass, use.slice,
               by_another(cell.read) ? kSeveralGroups : use.group};
  return nullptr;
}

void Replay::Observe(const runtime::Access& access) {
  if (access.instruction.space >= codegen::kLds || !status_.ok()) return;
  const runtime::PassArguments& arguments = access.arguments;
  const Use use = {arguments.pass, arguments.slice,
                   arguments.integers[codegen::kFirstGroup] + access.group};
  const bool writes = access.instruction.op == codegen::Op::kStore;
  for (const int64_t offset : access.offsets) {
    if (offset == runtime::kIdleThread) continue;
    const size_t start = access.base + offset - arena_;
    for (size_t byte = start; byte < start + access.bytes; byte += kCellBytes) {
      if (const char* breach = Check(writes, use, byte)) {
        status_ = absl::InternalError(absl::StrCat(
            "group ", use.group, " of pass ", use.pass, " ", breach, ": it ",
            writes ? "writes" : "reads", " byte ", byte, " of the arena"));
        return;
      }
    }
  }
}

}  // namespace morpho::test
