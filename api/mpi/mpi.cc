// A communicator on MPI. It is a library of its own, so that nothing else links
// MPI.

#include <mpi.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "morpho/bricks.h"

import morpho.api.cpp.communicator;

// The ways to tell whether MPI takes device memory: Open MPI's for AMD and for
// NVIDIA, and that of MPICH and Cray. A build has only those that it knows of.
extern "C" {
[[gnu::weak]] int MPIX_Query_rocm_support();
[[gnu::weak]] int MPIX_Query_cuda_support();
[[gnu::weak]] int MPIX_GPU_query_support(int type, int* supported);
}

namespace morpho {
namespace {

// MPI counts in int, so a longer message goes in parts.
constexpr int64_t kMaxPartBytes = int64_t{1} << 30;

absl::Status Check(int result, std::string_view action) {
  if (result == MPI_SUCCESS) return absl::OkStatus();
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(result, text, &length);
  return absl::InternalError(
      absl::StrCat("MPI failed to ", action, ": ", text));
}

// MPI aborts the process if it is called at any other time.
absl::Status CheckRunning() {
  int begun = 0;
  int ended = 0;
  MPI_Initialized(&begun);
  MPI_Finalized(&ended);
  return begun != 0 && ended == 0
             ? absl::OkStatus()
             : absl::FailedPreconditionError(
                   "MPI is not initialised, or is finalised already");
}

class Mpi final : public Communicator {
 public:
  ~Mpi() override {
    if (own_ != MPI_COMM_NULL && CheckRunning().ok()) MPI_Comm_free(&own_);
  }

  absl::Status Open(MPI_Comm callers) {
    MORPHO_RETURN_IF_ERROR(CheckRunning());
    int between_groups = 0;
    if (callers != MPI_COMM_NULL) MPI_Comm_test_inter(callers, &between_groups);
    if (callers == MPI_COMM_NULL || between_groups != 0)
      return Invalid("the MPI_Comm is null, or an intercommunicator");
    MORPHO_RETURN_IF_ERROR(
        Check(MPI_Comm_dup(callers, &own_), "duplicate the communicator"));
    MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(own_, &rank_);
    MPI_Comm_size(own_, &rank_count_);
    return absl::OkStatus();
  }

  int rank() const override { return rank_; }
  int rank_count() const override { return rank_count_; }

  bool TakesMemoryOf(std::string_view kind) const override {
    const char* told = std::getenv("MORPHO_MPI_DEVICE_MEMORY");
    if (bool takes = false; told != nullptr && absl::SimpleAtob(told, &takes))
      return takes;
    if (kind == "sim") return true;
    if (MPIX_GPU_query_support != nullptr) {
      // MPIX_GPU_SUPPORT_HIP and _CUDA. MPICH has the third function too, but
      // where it is built without GPUs that one may abort.
      int supported = 0;
      return MPIX_GPU_query_support(kind == "hip" ? 2 : 0, &supported) ==
                 MPI_SUCCESS &&
             supported != 0;
    }
    int (*const query)() =
        kind == "hip" ? MPIX_Query_rocm_support : MPIX_Query_cuda_support;
    return query != nullptr && query() != 0;
  }

  absl::StatusOr<std::vector<std::string>> Gather(
      std::string_view own) override {
    MORPHO_RETURN_IF_ERROR(CheckRunning());
    const int size =
        static_cast<int>(std::min<size_t>(own.size(), kMaxPartBytes + 1));
    std::vector<int> sizes(rank_count_);
    MORPHO_RETURN_IF_ERROR(
        Check(MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, own_),
              "gather"));
    const int64_t total =
        std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
    if (total > kMaxPartBytes)
      return Invalid("the bricks of all ranks take over 1 GiB to describe");
    std::vector<std::string> all(rank_count_);
    if (total == 0) return all;
    std::vector<int> starts(rank_count_);
    std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
    std::string joined(total, '\0');
    MORPHO_RETURN_IF_ERROR(
        Check(MPI_Allgatherv(own.data(), size, MPI_BYTE, joined.data(),
                             sizes.data(), starts.data(), MPI_BYTE, own_),
              "gather"));
    for (int rank = 0; rank < rank_count_; ++rank)
      all[rank] = joined.substr(starts[rank], sizes[rank]);
    return all;
  }

  absl::Status Post(std::span<const runtime::Message> sends,
                    std::span<const runtime::Message> receives) override {
    absl::Status status;
    const auto post = [&](std::span<const runtime::Message> messages,
                          auto begin) {
      for (const auto& [rank, data, bytes] : messages) {
        for (int64_t start = 0; start < bytes; start += kMaxPartBytes) {
          const int count =
              static_cast<int>(std::min(kMaxPartBytes, bytes - start));
          status.Update(
              Check(begin(data + start, count, MPI_BYTE, rank, /*tag=*/0, own_,
                          &requests_.emplace_back(MPI_REQUEST_NULL)),
                    "post a message"));
        }
      }
    };
    post(receives, MPI_Irecv);
    // Each rank begins with the one after it, so that they do not all send to
    // one at once.
    std::vector<runtime::Message> rotated(sends.begin(), sends.end());
    std::ranges::stable_partition(
        rotated,
        [&](const runtime::Message& message) { return message.rank > rank_; });
    post(rotated, MPI_Isend);
    return status;
  }

  absl::Status Advance() override {
    int done = 0;
    return Check(MPI_Testall(static_cast<int>(requests_.size()),
                             requests_.data(), &done, MPI_STATUSES_IGNORE),
                 "exchange");
  }

  absl::Status Finish() override {
    std::vector<MPI_Request> requests = std::exchange(requests_, {});
    return Check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(),
                             MPI_STATUSES_IGNORE),
                 "exchange");
  }

 private:
  MPI_Comm own_ = MPI_COMM_NULL;
  std::vector<MPI_Request> requests_;
  int rank_ = 0;
  int rank_count_ = 1;
};

}  // namespace

extern "C" api::OpenMpi morpho_open_mpi;

extern "C" void morpho_open_mpi(
    const void* mpi_comm,
    absl::StatusOr<std::shared_ptr<Communicator>>* result) {
  const auto mpi = std::make_shared<Mpi>();
  if (absl::Status status = mpi->Open(*static_cast<const MPI_Comm*>(mpi_comm));
      !status.ok()) {
    *result = std::move(status);
  } else {
    *result = mpi;
  }
}

}  // namespace morpho
