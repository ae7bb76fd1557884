module;

#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/status_macros.h"

module morpho.command.calibrate_verb;

import morpho.calibration;
import morpho.command.progress_bar;
import morpho.runtime;
import morpho.runtime.cache.profiles;

namespace morpho::command {
namespace {

constexpr int kLeastSeconds = 10;
constexpr int kMostSeconds = 86400;
// A smaller gain may be noise.
constexpr double kLeastGain = 1.005;

// So that a path which cannot be written fails before the long part.
absl::Status CheckWritable(const std::string& path) {
  if (path.empty())
    return Invalid(
        "there is nowhere to keep a profile; name a file in MORPHO_PROFILE");
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(),
                                      ignored);
  const std::string trial = absl::StrCat(path, ".", getpid());
  MORPHO_RETURN_IF_ERROR(runtime::ReplaceFile(trial, {}));
  std::filesystem::remove(trial, ignored);
  return absl::OkStatus();
}

}  // namespace

absl::Status CalibrateDevice(int seconds) {
  if (seconds < kLeastSeconds || seconds > kMostSeconds)
    return Invalid("--seconds is ", seconds, ", but must be from ",
                   kLeastSeconds, " to ", kMostSeconds);
  MORPHO_ASSIGN_OR_RETURN(runtime::Device * device, runtime::DefaultDevice());
  if (device->is_simulated())
    return Invalid(
        "the simulator's times say nothing of a card; calibrate needs a GPU");
  const std::string path =
      runtime::ProfilePath(device->model(), device->target());
  const bool has_profile = !device->target().profile.empty();
  if (std::getenv("MORPHO_PROFILE") != nullptr && !has_profile &&
      std::filesystem::exists(path))
    return Invalid(
        path,
        " is no profile of this card, and would be lost; name another file");
  MORPHO_RETURN_IF_ERROR(CheckWritable(path));
  ProgressBar bar("seconds", seconds);
  MORPHO_ASSIGN_OR_RETURN(
      const calibration::Calibration found,
      calibration::Calibrate(*device, absl::Seconds(seconds),
                             [&](double share) {
                               bar.Show(static_cast<int64_t>(share * seconds));
                             }));
  absl::PrintF(
      "%s moves %.0f GB/s in memory and reads %.0f from its cache. It does "
      "%.1f Tflop/s in f32, and %.1f in f64.\n"
      "On %d problems the median error of the model fell from %.1f%% to "
      "%.1f%%.\n"
      "On %d others its plans are %.3f times as fast as before",
      device->model(), found.rates.memory / 1e9, found.rates.cache / 1e9,
      found.rates.singles / 5e11, found.rates.doubles / 5e11, found.fitted,
      100 * found.error_before, 100 * found.error, found.held_out, found.gain);
  if (has_profile)
    absl::PrintF(", and %.3f times as fast as the built-in model's",
                 found.gain_on_built_in);
  if (found.gain < kLeastGain) {
    absl::PrintF(".\nThat is no better, so it is not kept.\n");
    return absl::OkStatus();
  }
  MORPHO_RETURN_IF_ERROR(runtime::ReplaceFile(
      path, {runtime::ProfileText(device->model(), found.target)}));
  absl::PrintF(".\nThe profile is %s\n", path);
  return absl::OkStatus();
}

}  // namespace morpho::command
