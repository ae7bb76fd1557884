// The constant tables that kernels read. Each is computed in a precision above
// the one in which it is stored.

module;

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

export module morpho.twiddle;

export import morpho.twiddle.roots;
import morpho.plan.integers;
import morpho.plan.problem;

export namespace morpho::twiddle {

enum class Content {
  // Element j is w^(j * step), where w is the `modulus`-th root of unity.
  kRoots,
  // The same less one. For roots near one, h + h * element is nearly as exact
  // as a stored root, which is what keeps two small tables as good as one long.
  kRootsLessOne,
  // Element j is exp(-pi i j^2 / modulus).
  kChirp,
  // The spectrum, over its length, of what Bluestein's or Rader's algorithm
  // for the length `modulus` convolves with.
  kBluesteinFilter,
  kRaderFilter,
  // 32-bit integers: element j is g^(j * step) modulo `modulus`, a prime whose
  // least primitive root is g. `step` is 1 or -1.
  kPowers,
  // The real numbers `weights`.
  kWindow,
  // A convolution's spectrum. Each execution brings its own, so it has no bytes
  // here.
  kSpectrum,
  // Nor have these two, of a kernel that serves a group: the number of each
  // workgroup's member, in 32 bits, and the members' records.
  kRoster,
  kRecords,
  // Nor has buffer `step` of a graph, which a kernel reads, or writes.
  kArray,
  kResult,
};

// A table, by everything that its bytes depend on.
struct Table {
  Content content = Content::kRoots;
  plan::Scalar precision = plan::Scalar::kSingle;
  int64_t count = 1;
  int64_t modulus = 1;
  int64_t step = 1;
  // For a filter or powers: what each digit of the table's index, fastest
  // first, adds to j, which is taken modulo `count`.
  std::vector<plan::Progression> order;
  plan::Reals weights = {};
  // If not 0, each member of a group has such a table of its own, whose modulus
  // is this times its length.
  int multiple = 0;
  // No byte depends on this. A kernel takes each alias as a parameter of its
  // own, which keeps its compiler from holding on to what it has read through
  // another.
  int alias = 0;

  bool operator==(const Table&) const = default;
};

// Whether the bytes of `table` follow from it alone.
inline bool IsConstant(const Table& table) {
  return table.content < Content::kSpectrum && table.multiple == 0;
}

// The size of one element of `table`, and of all of them.
int ElementBytes(const Table& table);
int64_t Bytes(const Table& table);

// Writes `table` to `bytes`, which is Bytes(table) long.
void Fill(const Table& table, std::span<std::byte> bytes);

}  // namespace morpho::twiddle
