// The text files that people edit: lines of words, with # comments.

module;

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

export module morpho.base.text_lines;

export namespace morpho {

struct TextLine {
  // From 1.
  int number = 0;
  std::vector<std::string> words;

  // An error that names this line.
  absl::Status Error(std::string_view message) const;
};

// The start of `word`, fit for a message.
std::string Quoted(std::string_view word);

// An error that says that `word`, which is the `what`, must be as `expected`.
absl::Status Unexpected(std::string_view what, std::string_view word,
                        std::string_view expected);

// The place of `word`, in either case, among `names`; or such an error.
absl::StatusOr<int> IndexOf(std::string_view what, std::string_view word,
                            std::span<const std::string_view> names);

// `words`, with those made one that have one of `marks` where they meet, as
// "1," and "2" do.
std::vector<std::string> Glued(std::span<const std::string> words,
                               std::string_view marks);

// `word` with the two hyphens of a flag, or the one of a negative number, where
// an editor has made a dash of them.
std::string WithHyphens(std::string_view word);

// The lines of UTF-8 `text` that have words. Byte order marks, the line ends of
// any system, and typographic spaces and dashes are accepted.
absl::StatusOr<std::vector<TextLine>> TextLinesOf(std::string_view text);

}  // namespace morpho
