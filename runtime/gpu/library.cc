module;

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

module morpho.runtime.gpu.library;

namespace morpho::runtime {

absl::StatusOr<Library> Library::Open(
    std::initializer_list<std::string_view> names) {
  const std::pair<std::string, int> places[] = {
      {"", RTLD_NOLOAD}, {"", 0}, {RocmDirectory(), 0}};
  for (const auto& [directory, flags] : places) {
    for (const std::string_view name : names) {
      if (void* handle = dlopen(absl::StrCat(directory, name).c_str(),
                                RTLD_LAZY | flags)) {
        return Library(handle);
      }
    }
  }
  return absl::UnavailableError(
      absl::StrCat("cannot load ", absl::StrJoin(names, " or ")));
}

std::string Library::RocmDirectory() {
  const char* rocm = std::getenv("ROCM_PATH");
  return absl::StrCat(rocm != nullptr ? rocm : "/opt/rocm", "/lib/");
}

std::optional<Library> Library::Loaded(const std::string& name) {
  void* const handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr ? std::optional(Library(handle)) : std::nullopt;
}

std::filesystem::path Library::Path() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

void* Library::Find(const char* name) {
  void* symbol = dlsym(handle_, name);
  if (symbol == nullptr) status_.Update(absl::UnavailableError(dlerror()));
  return symbol;
}

}  // namespace morpho::runtime
