// How far a long job has come, on stderr.

module;

#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"

export module morpho.command.progress_bar;

export namespace morpho::command {

// On a terminal it is one line that redraws itself; in a log, a line for each
// tenth of the job.
class ProgressBar {
 public:
  ProgressBar(std::string label, int64_t total)
      : label_(std::move(label)), total_(total) {}

  void Show(int64_t done) {
    constexpr int kWidth = 30;
    const bool terminal = isatty(STDERR_FILENO) != 0;
    const int64_t mark = terminal ? done : 10 * done / total_;
    if (std::exchange(shown_, mark) == mark) return;
    absl::FPrintF(stderr, "%s%-9s [%-*s] %d/%d%s", terminal ? "\r" : "", label_,
                  kWidth, std::string(kWidth * done / total_, '#'), done,
                  total_, terminal && done < total_ ? "" : "\n");
  }

 private:
  std::string label_;
  int64_t total_;
  int64_t shown_ = -1;
};

}  // namespace morpho::command
