module;

#include <amd_comgr/amd_comgr.h>
#include <elf.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

module morpho.bench.amd.disassembly;

namespace morpho::bench {
namespace {

template <typename Record>
Record At(std::string_view code, uint64_t offset) {
  Record record = {};
  code.copy(reinterpret_cast<char*>(&record), sizeof(record), offset);
  return record;
}

// The bytes of the function `name`; none if there is no such symbol.
std::string_view TextOf(std::string_view code, const std::string& name) {
  const auto header = At<Elf64_Ehdr>(code, 0);
  const auto section = [&](int index) {
    return At<Elf64_Shdr>(code, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  for (int index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr table = section(index);
    for (uint64_t at = 0; table.sh_type == SHT_DYNSYM && at < table.sh_size;
         at += sizeof(Elf64_Sym)) {
      const auto symbol = At<Elf64_Sym>(code, table.sh_offset + at);
      if (name != &code[section(table.sh_link).sh_offset + symbol.st_name])
        continue;
      const Elf64_Shdr text = section(symbol.st_shndx);
      return code.substr(symbol.st_value - text.sh_addr + text.sh_offset,
                         symbol.st_size);
    }
  }
  return {};
}

struct Listing {
  std::string_view text;
  std::vector<std::string> lines;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> Disassemble(
    std::string_view code, const std::string& name,
    std::string_view architecture) {
  Listing listing = {.text = TextOf(code, name)};
  amd_comgr_disassembly_info_t reader;
  if (listing.text.empty() ||
      amd_comgr_create_disassembly_info(
          absl::StrCat("amdgcn-amd-amdhsa--", architecture).c_str(),
          [](uint64_t from, char* to, uint64_t size, void* own) -> uint64_t {
            return static_cast<Listing*>(own)->text.copy(to, size, from);
          },
          [](const char* line, void* own) {
            static_cast<Listing*>(own)->lines.emplace_back(
                absl::StripAsciiWhitespace(line));
          },
          [](uint64_t, void*) {}, &reader) != AMD_COMGR_STATUS_SUCCESS)
    return absl::NotFoundError(
        absl::StrCat("cannot read ", name, " for ", architecture));
  const absl::Cleanup destroy = [&] {
    amd_comgr_destroy_disassembly_info(reader);
  };
  for (uint64_t at = 0, size = 0; at < listing.text.size(); at += size) {
    if (amd_comgr_disassemble_instruction(reader, at, &listing, &size) !=
        AMD_COMGR_STATUS_SUCCESS)
      return absl::DataLossError(
          absl::StrCat("no instruction at byte ", at, " of ", name));
  }
  return std::move(listing.lines);
}

}  // namespace morpho::bench
