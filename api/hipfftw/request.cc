module;

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "hipfft/hipfftw.h"
#include "morpho/fft.h"

module morpho.hipfftw.request;

namespace morpho::hipfftw {
namespace {

constexpr int kMaxRank = 64;

absl::Status CheckList(int rank, const void* list) {
  if (rank < 0 || rank > kMaxRank)
    return Invalid("the rank ", rank, " is not from 0 to ", kMaxRank);
  return rank > 0 && list == nullptr ? Invalid("a list of dimensions is null")
                                     : absl::OkStatus();
}

template <typename Dimension>
absl::StatusOr<Dimensions> Widened(int rank, const Dimension* transformed,
                                   int loop_rank, const Dimension* loops) {
  MORPHO_RETURN_IF_ERROR(CheckList(rank, transformed));
  MORPHO_RETURN_IF_ERROR(CheckList(loop_rank, loops));
  Dimensions all;
  for (const auto& [length, input, output] : std::span(transformed, rank))
    all.transformed.push_back({length, input, output});
  for (const auto& [length, input, output] : std::span(loops, loop_rank))
    all.loops.push_back({length, input, output});
  return all;
}

// The elements of a row of `length` on one side, if its embedding has no shape.
int64_t PackedRow(const Request& request, bool input, int64_t length) {
  if (request.kind == Kind::kComplex || request.kind == Kind::kRealToReal)
    return length;
  if (input == (request.kind == Kind::kComplexToReal)) return length / 2 + 1;
  return request.input == request.output ? 2 * (length / 2 + 1) : length;
}

absl::StatusOr<Basis> BasisOf(int kind) {
  // The first three have no basis, but the arrays of any.
  constexpr Basis kBases[] = {Basis::kDct3, Basis::kDct3, Basis::kDct3,
                              Basis::kDct1, Basis::kDct3, Basis::kDct2,
                              Basis::kDct4, Basis::kDst1, Basis::kDst3,
                              Basis::kDst2, Basis::kDst4};
  if (kind < FFTW_R2HC || kind > FFTW_RODFT11)
    return Invalid(kind, " is no kind of real-to-real transform");
  return kBases[kind];
}

}  // namespace

absl::StatusOr<Dimensions> DimensionsOf(const Request& request, int rank,
                                        const int* lengths, int count,
                                        Embedding input, Embedding output) {
  MORPHO_RETURN_IF_ERROR(CheckList(rank, lengths));
  Dimensions all = {std::vector<fftw_iodim64>(rank),
                    {{count, input.distance, output.distance}}};
  for (const bool is_input : {true, false}) {
    const Embedding& side = is_input ? input : output;
    ptrdiff_t stride = side.stride;
    for (int axis = rank - 1; axis >= 0; --axis) {
      fftw_iodim64& dimension = all.transformed[axis];
      dimension.n = lengths[axis];
      (is_input ? dimension.is : dimension.os) = stride;
      const int64_t extent = side.shape != nullptr ? side.shape[axis]
                             : axis == rank - 1
                                 ? PackedRow(request, is_input, dimension.n)
                                 : dimension.n;
      if (__builtin_mul_overflow(stride, extent, &stride))
        return Invalid("the array is larger than any memory");
    }
  }
  return all;
}

absl::StatusOr<Dimensions> DimensionsOf(const Request& /*request*/, int rank,
                                        const fftw_iodim* transformed,
                                        int loop_rank,
                                        const fftw_iodim* loops) {
  return Widened(rank, transformed, loop_rank, loops);
}

absl::StatusOr<Dimensions> DimensionsOf(const Request& /*request*/, int rank,
                                        const fftw_iodim64* transformed,
                                        int loop_rank,
                                        const fftw_iodim64* loops) {
  return Widened(rank, transformed, loop_rank, loops);
}

absl::StatusOr<Problem> ProblemOf(const Request& request,
                                  Dimensions dimensions) {
  const Kind kind = request.kind;
  if (request.sign != FFTW_FORWARD && request.sign != FFTW_BACKWARD)
    return Invalid("the sign ", request.sign, " is neither -1 nor 1");
  Problem problem = {
      .precision = request.precision,
      .domain = kind == Kind::kComplex ? Domain::kComplex : Domain::kReal,
      .direction = request.sign == FFTW_BACKWARD || kind == Kind::kComplexToReal
                       ? Direction::kInverse
                       : Direction::kForward,
      .input = {.planar = request.split && kind != Kind::kRealToComplex},
      .output = {.planar = request.split && kind != Kind::kComplexToReal},
      .may_destroy_input = (request.flags & FFTW_PRESERVE_INPUT) == 0 &&
                           ((request.flags & FFTW_DESTROY_INPUT) != 0 ||
                            kind == Kind::kComplexToReal)};
  if (kind == Kind::kRealToReal) {
    const size_t rank = dimensions.transformed.size();
    MORPHO_RETURN_IF_ERROR(CheckList(static_cast<int>(rank), request.kinds));
    for (size_t axis = 0; axis < rank; ++axis) {
      MORPHO_ASSIGN_OR_RETURN(problem.bases.emplace_back(),
                              BasisOf(request.kinds[axis]));
    }
    // A DCT-III of one element leaves it as it is.
    if (rank == 0) problem.bases = {Basis::kDct3};
  }
  // Rank 0 is a copy.
  if (dimensions.transformed.empty()) dimensions.transformed = {{1, 1, 1}};
  for (const auto* list : {&dimensions.loops, &dimensions.transformed}) {
    for (const auto& [length, input, output] : *list) {
      if (list != &dimensions.loops)
        problem.axes.push_back(static_cast<int>(problem.shape.size()));
      problem.shape.push_back(length);
      problem.input.strides.push_back(input);
      problem.output.strides.push_back(output);
    }
  }
  return problem;
}

}  // namespace morpho::hipfftw
