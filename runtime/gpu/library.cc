module;

#include <dlfcn.h>
#include <link.h>

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

module morpho.runtime.gpu.library;

namespace morpho::runtime {
namespace {

// Whether there is a file for `path`, which the loader refused with `cause`. Of
// a name that its search does not find, it blames the name itself.
bool WasFound(const std::string& path, std::string_view cause) {
  std::error_code ignored;
  return absl::StrContains(path, '/') ? std::filesystem::exists(path, ignored)
                                      : !cause.starts_with(path + ":");
}

}  // namespace

absl::StatusOr<Library> Library::Open(
    std::initializer_list<std::string_view> names) {
  std::pair<std::string, int> places[] = {
      {"", RTLD_NOLOAD}, {"", 0}, {RocmDirectory(), 0}};
  if (std::getenv("ROCM_PATH") != nullptr) std::swap(places[1], places[2]);
  for (const auto& [directory, flags] : places) {
    absl::Status fault;
    for (const std::string_view name : names) {
      const std::string path = absl::StrCat(directory, name);
      if (void* handle = dlopen(path.c_str(), RTLD_LAZY | flags))
        return Library(handle);
      const char* const cause = dlerror();
      if (flags == 0 && WasFound(path, cause))
        fault.Update(absl::FailedPreconditionError(
            absl::StrCat("cannot load ", path, ": ", cause)));
    }
    if (!fault.ok()) return fault;
  }
  return absl::UnavailableError(
      absl::StrCat("cannot find ", absl::StrJoin(names, " or ")));
}

std::string Library::RocmDirectory() {
  const char* rocm = std::getenv("ROCM_PATH");
  return absl::StrCat(rocm != nullptr ? rocm : "/opt/rocm", "/lib/");
}

std::vector<Library> Library::Loaded(std::string_view prefix,
                                     const char* symbol) {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* list) {
        static_cast<decltype(paths)*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &paths);
  std::vector<Library> libraries;
  for (const std::string& path : paths) {
    if (!path.substr(path.rfind('/') + 1).starts_with(prefix)) continue;
    void* const handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    Dl_info owner;
    if (handle != nullptr && dladdr(dlsym(handle, symbol), &owner) != 0 &&
        owner.dli_fname == path)
      libraries.push_back(Library(handle));
  }
  return libraries;
}

void Library::MakeGlobal() const {
  dlopen(Path().c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}

std::filesystem::path Library::Path() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

void* Library::Find(const char* name) {
  void* symbol = dlsym(handle_, name);
  if (symbol == nullptr)
    status_.Update(absl::FailedPreconditionError(dlerror()));
  return symbol;
}

}  // namespace morpho::runtime
