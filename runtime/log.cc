module;

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bitset>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

module morpho.runtime.log;

namespace morpho::runtime {
namespace {

constexpr std::string_view kTopics[] = {"trace", "plan", "bench", "profile",
                                        "compile"};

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

}  // namespace

bool Logs(Topic topic) { return TheSettings().topics[static_cast<int>(topic)]; }

void Log(Topic topic, std::string_view text) {
  if (!Logs(topic)) return;
  std::string lines;
  for (const std::string_view line :
       absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    absl::StrAppend(&lines, "morpho ", kTopics[static_cast<int>(topic)], ": ",
                    line, "\n");
  }
  std::ignore = write(TheSettings().file, lines.data(), lines.size());
}

}  // namespace morpho::runtime
