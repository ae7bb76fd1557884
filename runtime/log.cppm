// What MORPHO_LOG asks for, on stderr or at the end of the file
// MORPHO_LOG_FILE. Both variables are read once.

module;

#include <functional>
#include <string_view>

export module morpho.runtime.log;

export namespace morpho::runtime {

enum class Topic { kTrace, kPlan, kBench, kProfile, kCompile, kRegions };

// Whether `topic` is asked for. It is cheap, so ask before making the text.
bool Logs(Topic topic);

// Writes `text`, if its topic is asked for, with the topic before each line.
// The texts of several threads or processes do not mix.
void Log(Topic topic, std::string_view text);

// Says on stderr that `what` is passed over, and why; but only once.
void PassOver(std::string_view what, std::string_view cause);

// Gives the texts of `topic` to `sink` too, one at a time; null for none.
void SetSink(Topic topic, std::function<void(std::string_view)> sink);

}  // namespace morpho::runtime
