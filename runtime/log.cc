module;

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

module morpho.runtime.log;

import morpho.base.forks;

namespace morpho::runtime {
namespace {

constexpr std::string_view kTopics[] = {"trace",   "plan",    "bench",
                                        "profile", "compile", "regions"};

struct Settings {
  std::bitset<std::size(kTopics)> topics;
  int file = STDERR_FILENO;
};

// A log that cannot be had is no reason for a transform to fail, so it only
// warns.
Settings ReadSettings() {
  Settings settings;
  const char* topics = std::getenv("MORPHO_LOG");
  if (topics == nullptr) return settings;
  for (const std::string_view word :
       absl::StrSplit(topics, absl::ByAnyChar(", "), absl::SkipEmpty())) {
    const auto* topic = std::ranges::find(kTopics, absl::AsciiStrToLower(word));
    if (topic != std::end(kTopics)) {
      settings.topics.set(topic - kTopics);
    } else {
      absl::FPrintF(stderr,
                    "morpho: MORPHO_LOG has '%s', but the topics are %s\n",
                    word, absl::StrJoin(kTopics, ", "));
    }
  }
  const char* path = std::getenv("MORPHO_LOG_FILE");
  if (path == nullptr || *path == '\0' || settings.topics.none())
    return settings;
  const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file >= 0) {
    settings.file = file;
  } else {
    absl::FPrintF(stderr, "morpho: MORPHO_LOG_FILE is %s\n",
                  absl::ErrnoToStatus(errno, path).message());
  }
  return settings;
}

const Settings& TheSettings() {
  static const Settings settings = ReadSettings();
  return settings;
}

struct Sinks {
  Mutex mutex;
  std::array<std::function<void(std::string_view)>, std::size(kTopics)>
      functions;
  std::array<std::atomic<bool>, std::size(kTopics)> given = {};
};

Sinks& TheSinks() {
  static absl::NoDestructor<Sinks> sinks;
  return *sinks;
}

}  // namespace

bool Logs(Topic topic) {
  const int index = static_cast<int>(topic);
  return TheSettings().topics[index] || TheSinks().given[index];
}

void PassOver(std::string_view what, std::string_view cause) {
  static Mutex mutex;
  static absl::NoDestructor<std::set<std::string>> reported;
  const std::string text =
      absl::StrCat("morpho: ", what, " is passed over: ", cause, "\n");
  const std::scoped_lock lock(mutex);
  if (reported->insert(text).second) absl::FPrintF(stderr, "%s", text);
}

void SetSink(Topic topic, std::function<void(std::string_view)> sink) {
  const int index = static_cast<int>(topic);
  const std::scoped_lock lock(TheSinks().mutex);
  TheSinks().given[index] = sink != nullptr;
  TheSinks().functions[index] = std::move(sink);
}

void Log(Topic topic, std::string_view text) {
  const int index = static_cast<int>(topic);
  if (TheSinks().given[index]) {
    const std::scoped_lock lock(TheSinks().mutex);
    if (const auto& sink = TheSinks().functions[index]) sink(text);
  }
  if (!TheSettings().topics[index]) return;
  std::string lines;
  for (const std::string_view line :
       absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    absl::StrAppend(&lines, "morpho ", kTopics[index], ": ", line, "\n");
  }
  std::ignore = write(TheSettings().file, lines.data(), lines.size());
}

}  // namespace morpho::runtime
