module;

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "runtime/gpu/symbols.h"
#include "tools/status_macros.h"

module morpho.runtime.gpu.code_object;

import morpho.runtime.gpu.library;

namespace morpho::runtime {
namespace {

struct Comgr {
#define MORPHO_MEMBER(member, name, ...) \
  std::add_pointer_t<__VA_ARGS__> member = nullptr;
  MORPHO_COMGR_FUNCTIONS(MORPHO_MEMBER)
#undef MORPHO_MEMBER
};

absl::StatusOr<Comgr> LoadComgr() {
  MORPHO_ASSIGN_OR_RETURN(
      Library library, Library::Open({"libamd_comgr.so.3", "libamd_comgr.so.2",
                                      "libamd_comgr.so"}));
  Comgr comgr;
#define MORPHO_BIND(member, name, ...) library.Bind(comgr.member, #name);
  MORPHO_COMGR_FUNCTIONS(MORPHO_BIND)
#undef MORPHO_BIND
  MORPHO_RETURN_IF_ERROR(library.status());
  return comgr;
}

absl::StatusOr<Comgr> GetComgr() {
  static const absl::NoDestructor<absl::StatusOr<Comgr>> comgr(LoadComgr());
  return *comgr;
}

}  // namespace

absl::Status CheckAmdArchitecture(std::string_view architecture) {
  MORPHO_ASSIGN_OR_RETURN(const Comgr comgr, GetComgr());
  const std::string wanted = absl::StrCat("amdgcn-amd-amdhsa--", architecture);
  size_t count = 0;
  comgr.get_isa_count(&count);
  for (size_t index = 0; index < count; ++index) {
    const char* name = nullptr;
    if (comgr.get_isa_name(index, &name) == 0 && name == wanted) {
      return absl::OkStatus();
    }
  }
  return absl::UnimplementedError(
      absl::StrCat("the installed hipRTC cannot compile for ", architecture));
}

absl::StatusOr<int> KernelNote(std::string_view code, int index,
                               const char* key) {
  MORPHO_ASSIGN_OR_RETURN(const Comgr comgr, GetComgr());
  absl::Status missing =
      absl::InternalError(absl::StrCat("the code object has no note ", key));
  size_t data = 0;
  if (comgr.create_data(kComgrExecutable, &data) != 0) return missing;
  std::vector<size_t> nodes;
  const absl::Cleanup release = [&] {
    for (const size_t node : nodes) comgr.destroy_metadata(node);
    comgr.release_data(data);
  };
  size_t node = 0;
  const auto kept = [&](int result) {
    if (result == 0) nodes.push_back(node);
    return result == 0;
  };
  size_t size = 0;
  if (comgr.set_data(data, code.size(), code.data()) != 0 ||
      !kept(comgr.get_metadata(data, &node)) ||
      !kept(comgr.look_up(node, "amdhsa.kernels", &node)) ||
      !kept(comgr.index_list(node, index, &node)) ||
      !kept(comgr.look_up(node, key, &node)) ||
      comgr.get_string(node, &size, nullptr) != 0) {
    return missing;
  }
  std::string text(size, '\0');
  int number = 0;
  if (comgr.get_string(node, &size, text.data()) != 0 ||
      !absl::SimpleAtoi(text.substr(0, size - 1), &number)) {
    return missing;
  }
  return number;
}

}  // namespace morpho::runtime
