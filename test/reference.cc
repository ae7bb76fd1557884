module;

#include <fftw3.h>

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <mutex>
#include <numeric>
#include <span>
#include <vector>

module morpho.test.reference;

namespace morpho::test {
namespace {

// FFTW's planner is not thread-safe.
std::mutex planner_mutex;

std::vector<int> AxesOf(const plan::Description& description) {
  const int rank = static_cast<int>(description.shape.size());
  std::vector<int> axes = description.axes;
  for (int& axis : axes) axis = (axis + rank) % rank;
  if (axes.empty()) {
    axes.resize(rank);
    std::iota(axes.begin(), axes.end(), 0);
  }
  return axes;
}

template <typename Real>
void RunFftw(auto make, auto execute, auto destroy,
             const std::vector<fftw_iodim64>& axes,
             const std::vector<fftw_iodim64>& loops, int sign,
             std::vector<Number>& values) {
  std::vector<std::complex<Real>> data(values.begin(), values.end());
  auto* const pointer = reinterpret_cast<Real(*)[2]>(data.data());
  std::unique_lock lock(planner_mutex);
  auto* const plan = make(axes.size(), axes.data(), loops.size(), loops.data(),
                          pointer, pointer, sign, FFTW_ESTIMATE);
  lock.unlock();
  execute(plan);
  lock.lock();
  destroy(plan);
  lock.unlock();
  values.assign(data.begin(), data.end());
}

void Transform(plan::Scalar scalar, std::span<const int64_t> shape,
               std::span<const int> axes, int sign,
               std::vector<Number>& values) {
  std::vector<fftw_iodim64> transformed;
  std::vector<fftw_iodim64> loops;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const int64_t stride = plan::Product(shape.subspan(axis + 1));
    (std::ranges::count(axes, axis) > 0 ? transformed : loops)
        .push_back({shape[axis], stride, stride});
  }
  if (scalar == plan::Scalar::kDouble) {
    RunFftw<long double>(fftwl_plan_guru64_dft, fftwl_execute,
                         fftwl_destroy_plan, transformed, loops, sign, values);
  } else {
    RunFftw<double>(fftw_plan_guru64_dft, fftw_execute, fftw_destroy_plan,
                    transformed, loops, sign, values);
  }
}

void TransformReals(plan::Basis basis, std::span<const int64_t> shape, int axis,
                    std::vector<Number>& values) {
  constexpr fftwl_r2r_kind kKinds[] = {FFTW_REDFT00, FFTW_REDFT10, FFTW_REDFT01,
                                       FFTW_REDFT11, FFTW_RODFT00, FFTW_RODFT10,
                                       FFTW_RODFT01, FFTW_RODFT11};
  // Strides count the real parts, and skip the imaginary ones.
  const int64_t inner = plan::Product(shape.subspan(axis + 1));
  const fftw_iodim64 along = {shape[axis], 2 * inner, 2 * inner};
  const fftw_iodim64 loops[] = {{inner, 2, 2},
                                {plan::Product(shape.first(axis)),
                                 along.n * along.is, along.n * along.is}};
  auto* const numbers = reinterpret_cast<long double*>(values.data());
  const std::scoped_lock lock(planner_mutex);
  auto* const plan = fftwl_plan_guru64_r2r(
      1, &along, 2, loops, numbers, numbers,
      &kKinds[static_cast<int>(basis) - 1], FFTW_ESTIMATE);
  fftwl_execute(plan);
  fftwl_destroy_plan(plan);
}

// Cuts `axis` to `length`, or completes it to that by Hermitian symmetry.
std::vector<Number> Resize(const std::vector<Number>& values,
                           std::span<const int64_t> shape, int axis,
                           int64_t length) {
  const int64_t inner = plan::Product(shape.subspan(axis + 1));
  std::vector<Number> resized;
  for (int64_t outer = 0; outer < plan::Product(shape.first(axis)); ++outer) {
    for (int64_t index = 0; index < length; ++index) {
      const bool stored = index < shape[axis];
      const int64_t row =
          outer * shape[axis] + (stored ? index : length - index);
      for (const Number& value :
           std::span(values).subspan(row * inner, inner)) {
        resized.push_back(stored ? value : std::conj(value));
      }
    }
  }
  return resized;
}

}  // namespace

std::vector<int64_t> WholeShapeOf(const plan::Description& description,
                                  plan::Side side) {
  std::vector<int64_t> shape = description.shape;
  if (description.kind != plan::Kind::kComplex &&
      !plan::IsReal(description.kind, side)) {
    int64_t& length = shape[AxesOf(description).back()];
    length = plan::SpectrumLength(length, description.bases.empty()
                                              ? plan::Basis::kFourier
                                              : description.bases.back());
  }
  return shape;
}

std::vector<int64_t> ShapeOf(const plan::Description& description,
                             plan::Side side) {
  const std::vector<int64_t>& given = description.stored_shapes[side];
  return given.empty() ? WholeShapeOf(description, side) : given;
}

std::vector<Number> Reference(const plan::Description& description,
                              bool backward, std::vector<Number> values) {
  const std::vector<int> axes = AxesOf(description);
  const std::vector<int64_t>& shape = description.shape;
  const int halved = axes.back();
  if (description.kind == plan::Kind::kRealToReal) {
    for (size_t index = 0; index < axes.size(); ++index) {
      TransformReals(description.bases[index % description.bases.size()], shape,
                     axes[index], values);
    }
    return values;
  }
  if (description.kind != plan::Kind::kComplexToReal) {
    const bool complex = description.kind == plan::Kind::kComplex;
    Transform(description.scalar, shape, axes,
              complex && backward ? FFTW_BACKWARD : FFTW_FORWARD, values);
    return complex ? values
                   : Resize(values, shape, halved, shape[halved] / 2 + 1);
  }
  // As NumPy: the other axes first, so that any input has an answer.
  const std::vector<int64_t> half =
      WholeShapeOf(description, plan::Side::kInput);
  Transform(description.scalar, half, std::span(axes).first(axes.size() - 1),
            FFTW_BACKWARD, values);
  values = Resize(values, half, halved, shape[halved]);
  Transform(description.scalar, shape, {&halved, 1}, FFTW_BACKWARD, values);
  for (Number& value : values) value.imag(0);
  return values;
}

}  // namespace morpho::test
