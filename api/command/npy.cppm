// NumPy's .npy format, versions 1 to 3.

module;

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.command.npy;

export namespace morpho::command {

// An array within the bytes of a file.
struct NpyArray {
  std::vector<int64_t> shape;
  bool fortran_order = false;
  // NumPy's letter: b, i, u, f or c.
  char kind = 'f';
  // Of one real number.
  int scalar_bytes = 8;
  bool big_endian = false;
  std::string_view data;

  // Whether NumPy transforms it in single precision.
  bool is_single() const {
    return (kind == 'f' || kind == 'c') && scalar_bytes <= 4;
  }
};

// An error unless a .npy file could begin with `start`: all of a short file, or
// else 64 KiB.
absl::Status CheckNpyStart(std::string_view start);

// The array in `file`, which must outlive it. An error names the cause.
absl::StatusOr<NpyArray> ParseNpy(std::string_view file);

// The elements in the order of the file, as floats if `single`, which needs
// is_single(), and otherwise as doubles. If `complex`, each has an imaginary
// part, which may be zero.
std::string ToFloatingPoint(const NpyArray& array, bool single, bool complex);

// What precedes the elements in a file of a C-ordered floating-point array.
std::string NpyHeader(std::span<const int64_t> shape, bool single,
                      bool complex);

}  // namespace morpho::command
