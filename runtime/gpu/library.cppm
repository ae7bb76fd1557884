// A vendor's shared library, loaded at run time and never unloaded.

module;

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.runtime.gpu.library;

export namespace morpho::runtime {

class Library {
 public:
  // The first of `names` that the process has loaded already; otherwise the
  // first in $ROCM_PATH/lib, on the loader's path, or in /opt/rocm/lib. The
  // error is Unavailable if there is no such file, and has the loader's cause
  // otherwise.
  static absl::StatusOr<Library> Open(
      std::initializer_list<std::string_view> names);

  // Those that the process has loaded whose file's name begins with `prefix`
  // and that define `symbol` themselves, the earliest first.
  static std::vector<Library> Loaded(std::string_view prefix,
                                     const char* symbol);

  // The lib directory of ROCm, with a slash at its end.
  static std::string RocmDirectory();

  // Points `function` at the symbol `name`. A failure is kept for status().
  template <typename Function>
  void Bind(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(Find(name));
  }

  // Lets libraries that are loaded later bind to its symbols.
  void MakeGlobal() const;

  // Where it was loaded from.
  std::filesystem::path Path() const;

  // Whether every symbol was found.
  absl::Status status() const { return status_; }

  bool operator==(const Library& other) const {
    return handle_ == other.handle_;
  }

 private:
  explicit Library(void* handle) : handle_(handle) {}

  void* Find(const char* name);

  void* handle_;
  absl::Status status_;
};

}  // namespace morpho::runtime
