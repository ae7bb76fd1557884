module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.check.vendor;

import morpho.api.translation;
import morpho.plan;
import morpho.runtime.gpu.driver;
import morpho.runtime.gpu.library;

namespace morpho::check {
namespace {

using plan::Side;
using runtime::Library;
// Enqueues one batch.
using Runner =
    std::function<absl::Status(void* input, void* output, runtime::Stream)>;

// A problem as both libraries take one: axes and a single batch. Its other
// loops are the host's. Strides count elements.
struct Batched {
  // The slowest first, but for a halved one.
  std::vector<plan::Dimension> axes;
  plan::Dimension batch;
  std::vector<plan::Dimension> loops;
  bool packed = false;
};

absl::StatusOr<Batched> BatchedOf(const Problem& problem) {
  MORPHO_ASSIGN_OR_RETURN(plan::Problem canonical, api::Canonical(problem));
  std::vector<plan::Dimension>& all = canonical.dimensions;
  all.push_back(canonical.batch);
  for (plan::Dimension& dimension : all) {
    for (const Side side : plan::kSides)
      dimension.strides[side] /= plan::IsReal(canonical.kind, side) ? 1 : 2;
  }
  const auto loops = all.begin() + canonical.rank;
  std::iter_swap(loops, std::ranges::max_element(loops, all.end(), {},
                                                 &plan::Dimension::length));
  std::reverse(all.begin(), loops);
  const int rank = static_cast<int>(problem.axes.size());
  return Batched{{all.begin(), loops},
                 *loops,
                 {loops + 1, all.end()},
                 problem.input.strides.empty() &&
                     problem.output.strides.empty() &&
                     absl::c_all_of(problem.axes, [&](int axis) {
                       return axis + rank >= std::ssize(problem.shape);
                     })};
}

// The lengths of an array in which the axes of `side` lie, as cuFFT wants them.
absl::StatusOr<std::vector<int64_t>> EmbeddingOf(const Batched& batched,
                                                 Side side) {
  std::vector<int64_t> lengths = {batched.axes.front().length};
  for (size_t axis = 1; axis < batched.axes.size(); ++axis) {
    const int64_t outer = batched.axes[axis - 1].strides[side];
    const int64_t inner = batched.axes[axis].strides[side];
    if (inner <= 0 || outer % inner != 0)
      return absl::UnimplementedError("cuFFT has no such layout");
    lengths.push_back(outer / inner);
  }
  return lengths;
}

// Calls the function `name`, which returns 0 for success and whose parameters
// have the types of `arguments`.
template <typename... Types>
absl::Status Call(Library library, const char* name, Types... arguments) {
  int (*function)(Types...) = nullptr;
  library.Bind(function, name);
  MORPHO_RETURN_IF_ERROR(library.status());
  const int result = function(arguments...);
  if (result == 0) return absl::OkStatus();
  return absl::InternalError(absl::StrCat(name, " returned ", result));
}

absl::Status Checked(int result) {
  return result == 0 ? absl::OkStatus()
                     : absl::InternalError(absl::StrCat(
                           "the vendor's transform returned ", result));
}

absl::StatusOr<Runner> PlanCufft(const Problem& problem,
                                 const Batched& batched) {
  MORPHO_ASSIGN_OR_RETURN(Library library,
                          Library::Open({"libcufft.so.12", "libcufft.so.11"}));
  // Morpho leaves a thread without a context if it had none, but cuFFT needs
  // one.
  MORPHO_ASSIGN_OR_RETURN(const runtime::Driver* driver,
                          runtime::Driver::Get(runtime::Vendor::kNvidia));
  MORPHO_ASSIGN_OR_RETURN(const runtime::Context context,
                          driver->CurrentContext());
  MORPHO_RETURN_IF_ERROR(driver->Switch(context).status());
  // cudaDataType, real and complex, for each Precision.
  constexpr int kTypes[][2] = {{0, 4}, {1, 5}, {2, 6}, {14, 15}};
  const auto [real, complex] = kTypes[static_cast<int>(problem.precision)];
  const bool forward = problem.direction == Direction::kForward;
  const int signal = problem.domain == Domain::kReal ? real : complex;

  int handle = 0;
  MORPHO_RETURN_IF_ERROR(Call(library, "cufftCreate", &handle));
  const std::shared_ptr<void> owner(nullptr, [=](void*) {
    Call(library, "cufftDestroy", handle).IgnoreError();
  });
  std::vector<int64_t> lengths;
  lengths.reserve(batched.axes.size());
  for (const plan::Dimension& axis : batched.axes)
    lengths.push_back(axis.length);
  MORPHO_ASSIGN_OR_RETURN(std::vector<int64_t> from,
                          EmbeddingOf(batched, Side::kInput));
  MORPHO_ASSIGN_OR_RETURN(std::vector<int64_t> to,
                          EmbeddingOf(batched, Side::kOutput));
  const plan::PerSide<int64_t>& strides = batched.axes.back().strides;
  const auto distance = [&](Side side) {
    return std::max<int64_t>(batched.batch.strides[side], 1);
  };
  size_t work_bytes = 0;
  MORPHO_RETURN_IF_ERROR(Call(
      library, "cufftXtMakePlanMany", handle, static_cast<int>(lengths.size()),
      lengths.data(), batched.packed ? nullptr : from.data(), strides.input,
      distance(Side::kInput), forward ? signal : complex,
      batched.packed ? nullptr : to.data(), strides.output,
      distance(Side::kOutput), forward ? complex : signal, batched.batch.length,
      &work_bytes, complex));
  int (*execute)(int, void*, void*, int) = nullptr;
  library.Bind(execute, "cufftXtExec");
  MORPHO_RETURN_IF_ERROR(library.status());
  return [=, owner = owner, last = runtime::Stream()](
             void* input, void* output, runtime::Stream stream) mutable {
    if (std::exchange(last, stream) != stream)
      MORPHO_RETURN_IF_ERROR(Call(library, "cufftSetStream", handle, stream));
    return Checked(execute(handle, input, output, forward ? -1 : 1));
  };
}

absl::StatusOr<Runner> PlanRocfft(const Problem& problem,
                                  const Batched& batched,
                                  runtime::Device& device) {
  // The loader's path may lead to Morpho's own library of this name.
  MORPHO_ASSIGN_OR_RETURN(
      Library library,
      Library::Open(
          {Library::RocmDirectory() + "librocfft.so.0", "librocfft.so.0"}));
  char version[64] = {};
  MORPHO_RETURN_IF_ERROR(
      Call(library, "rocfft_get_version_string", &version[0], sizeof(version)));
  if (absl::StrContains(version, "morpho"))
    return absl::UnavailableError("the only librocfft is Morpho's");
  if (problem.precision == Precision::kBf16)
    return absl::UnimplementedError("rocFFT has no bf16");
  static const bool started = Call(library, "rocfft_setup").ok();
  if (!started) return absl::InternalError("rocfft_setup failed");

  struct Handles {
    void* plan = nullptr;
    void* description = nullptr;
    void* info = nullptr;
    runtime::Memory work;
  };
  const std::shared_ptr<Handles> handles(new Handles, [=](Handles* owned) {
    Call(library, "rocfft_execution_info_destroy", owned->info).IgnoreError();
    Call(library, "rocfft_plan_destroy", owned->plan).IgnoreError();
    Call(library, "rocfft_plan_description_destroy", owned->description)
        .IgnoreError();
    delete owned;
  });
  std::vector<size_t> fastest_first;
  plan::PerSide<std::vector<size_t>> strides;
  for (const plan::Dimension& axis : std::views::reverse(batched.axes)) {
    fastest_first.push_back(axis.length);
    for (const Side side : plan::kSides)
      strides[side].push_back(axis.strides[side]);
  }
  MORPHO_RETURN_IF_ERROR(
      Call(library, "rocfft_plan_description_create", &handles->description));
  if (!batched.packed) {
    // rocfft_array_type: complex, real and Hermitian.
    const bool real = problem.domain == Domain::kReal;
    const bool forward = problem.direction == Direction::kForward;
    const int signal = real ? 2 : 0;
    const int spectrum = real ? 3 : 0;
    const size_t* const no_offsets = nullptr;
    MORPHO_RETURN_IF_ERROR(
        Call(library, "rocfft_plan_description_set_data_layout",
             handles->description, forward ? signal : spectrum,
             forward ? spectrum : signal, no_offsets, no_offsets,
             strides.input.size(), strides.input.data(),
             batched.batch.strides.input, strides.output.size(),
             strides.output.data(), batched.batch.strides.output));
  }
  const int type = 2 * static_cast<int>(problem.domain) +
                   static_cast<int>(problem.direction);
  MORPHO_RETURN_IF_ERROR(Call(
      library, "rocfft_plan_create", &handles->plan, problem.in_place ? 0 : 1,
      type, static_cast<int>(problem.precision), fastest_first.size(),
      fastest_first.data(), batched.batch.length, handles->description));
  MORPHO_RETURN_IF_ERROR(
      Call(library, "rocfft_execution_info_create", &handles->info));
  int64_t work_bytes = 0;
  MORPHO_RETURN_IF_ERROR(Call(library, "rocfft_plan_get_work_buffer_size",
                              handles->plan, &work_bytes));
  if (work_bytes > 0) {
    MORPHO_ASSIGN_OR_RETURN(handles->work, device.Allocate(work_bytes));
    MORPHO_RETURN_IF_ERROR(
        Call(library, "rocfft_execution_info_set_work_buffer", handles->info,
             handles->work.get(), work_bytes));
  }
  int (*execute)(void*, void* const*, void* const*, void*) = nullptr;
  library.Bind(execute, "rocfft_execute");
  MORPHO_RETURN_IF_ERROR(library.status());
  return [=, last = runtime::Stream()](void* input, void* output,
                                       runtime::Stream stream) mutable {
    if (std::exchange(last, stream) != stream)
      MORPHO_RETURN_IF_ERROR(Call(library, "rocfft_execution_info_set_stream",
                                  handles->info, stream));
    return Checked(execute(handles->plan, &input, &output, handles->info));
  };
}

}  // namespace

std::string VendorName(const runtime::Device& device) {
  return device.kind() == "cuda" ? "cuFFT" : "rocFFT";
}

absl::StatusOr<runtime::Replay> PlanWithVendor(
    const Problem& problem, runtime::Device& device,
    const runtime::Arguments& arguments) {
  if (device.is_simulated())
    return absl::UnimplementedError("the simulator has no vendor");
  MORPHO_ASSIGN_OR_RETURN(const Batched batched, BatchedOf(problem));
  if (problem.input.planar || problem.output.planar || batched.axes.empty())
    return absl::UnimplementedError(
        "the vendor is not timed on planar arrays or on copies");
  MORPHO_ASSIGN_OR_RETURN(Runner run,
                          device.kind() == "cuda"
                              ? PlanCufft(problem, batched)
                              : PlanRocfft(problem, batched, device));
  std::vector<plan::PerSide<std::byte*>> calls = {
      {static_cast<std::byte*>(const_cast<void*>(arguments.input[0])),
       static_cast<std::byte*>(arguments.output[0])}};
  for (const plan::Dimension& loop : batched.loops) {
    const size_t before = calls.size();
    for (size_t call = before; call < before * loop.length; ++call) {
      plan::PerSide<std::byte*> next = calls[call - before];
      for (const Side side : plan::kSides)
        next[side] += loop.strides[side] * api::ElementBytes(problem, side);
      calls.push_back(next);
    }
  }
  return
      [run = std::move(run), calls = std::move(calls)](runtime::Stream stream) {
        for (const auto& [input, output] : calls)
          MORPHO_RETURN_IF_ERROR(run(input, output, stream));
        return absl::OkStatus();
      };
}

}  // namespace morpho::check
