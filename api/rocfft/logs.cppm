// The logs that the variable ROCFFT_LAYER asks for. It is thread-safe.

module;

#include <string_view>

export module morpho.rocfft.logs;

import morpho.rocfft.transform;

export namespace morpho::rocfft {

// By their bits in ROCFFT_LAYER.
enum class Layer {
  kTrace = 0,
  kBench = 1,
  kProfile = 2,
  kPlan = 3,
  kCompile = 5
};

// Reads the variables, and opens the files that they name.
void OpenLogs();
void CloseLogs();

// Whether `layer` is asked for. It is cheap, so ask before making the text.
bool Logs(Layer layer);

// Writes a line, if `layer` is asked for.
void Log(Layer layer, std::string_view line);

// The line of a new plan in the bench log.
void LogBench(const Transform& transform);

}  // namespace morpho::rocfft
