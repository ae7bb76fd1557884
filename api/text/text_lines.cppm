// The text files that people edit: lines of words, with # comments.

module;

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.api.text.text_lines;

export namespace morpho::api {

struct TextLine {
  // From 1.
  int number = 0;
  std::vector<std::string_view> words;

  // An error that names this line.
  absl::Status Error(std::string_view message) const;
};

// `words`, with those made one that have one of `marks` where they meet, as
// "1," and "2" do.
std::vector<std::string> Glued(std::span<const std::string_view> words,
                               std::string_view marks);

// The lines of UTF-8 `text` that have words, which point into it. A byte order
// mark and the line ends of any system are accepted.
absl::StatusOr<std::vector<TextLine>> TextLinesOf(std::string_view text);

}  // namespace morpho::api
