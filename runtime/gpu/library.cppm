// A vendor's shared library, loaded at run time and never unloaded.

module;

#include <initializer_list>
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

  // The lib directory of ROCm, with a slash at its end.
  static std::string RocmDirectory();

  // Points `function` at the symbol `name`. A failure is kept for status().
  template <typename Function>
  void Bind(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(Find(name));
  }

  // The name of the file behind all links, which has the whole version in it.
  std::string FileName() const;

  // Whether every symbol was found.
  absl::Status status() const { return status_; }

 private:
  explicit Library(void* handle) : handle_(handle) {}

  void* Find(const char* name);

  void* handle_;
  absl::Status status_;
};

}  // namespace morpho::runtime
