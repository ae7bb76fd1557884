// A vendor's shared library, loaded at run time and never unloaded.

module;

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.gpu.library;

export namespace morpho::runtime {

class Library {
 public:
  // The first of `names` that the process has loaded already; otherwise the
  // first on the loader's path or in the lib directory of ROCm.
  static absl::StatusOr<Library> Open(
      std::initializer_list<std::string_view> names);

  // The library called `name`, if the process has loaded it already.
  static std::optional<Library> Loaded(const std::string& name);

  // The lib directory of ROCm, with a slash at its end.
  static std::string RocmDirectory();

  // Points `function` at the symbol `name`. A failure is kept for status().
  template <typename Function>
  void Bind(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(Find(name));
  }

  // Where it was loaded from.
  std::filesystem::path Path() const;

  // Whether every symbol was found.
  absl::Status status() const { return status_; }

 private:
  explicit Library(void* handle) : handle_(handle) {}

  void* Find(const char* name);

  void* handle_;
  absl::Status status_;
};

}  // namespace morpho::runtime
