module;

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

module morpho.runtime.child.compiler;

namespace morpho::runtime {
namespace {

constexpr unsigned char kProgram[] = {
#include "absl/strings/str_cat.h"
#include "runtime/child/program.inc"
};

// A file in memory.
class File {
 public:
  explicit File(std::string_view content = {}) {
    // A process that has closed a standard stream would get its number.
    const int first = memfd_create("morpho", MFD_CLOEXEC);
    number_ = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(first);
    ok_ = pwrite(number_, content.data(), content.size(), 0) ==
          std::ssize(content);
  }
  File(const File&) = delete;
  ~File() { close(number_); }

  bool ok() const { return ok_; }
  int number() const { return number_; }

  // Empty if it cannot be read.
  std::string Read() const {
    std::string content(std::max<off_t>(lseek(number_, 0, SEEK_END), 0), '\0');
    return pread(number_, content.data(), content.size(), 0) ==
                   std::ssize(content)
               ? content
               : "";
  }

 private:
  int number_;
  bool ok_;
};

// Runs `program` to its end, if it can.
void Run(const File& program, std::vector<std::string> words, const File& input,
         const File& output) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.number(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
                                   O_WRONLY, 0);
  pid_t child = 0;
  if (posix_spawn(&child,
                  absl::StrCat("/proc/self/fd/", program.number()).c_str(),
                  &actions, nullptr, arguments.data(), environ) == 0) {
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  posix_spawn_file_actions_destroy(&actions);
}

}  // namespace

std::optional<std::string> CompileInChild(std::vector<std::string> libraries,
                                          const std::string& source,
                                          std::span<const std::string> flags) {
  const File program(
      {reinterpret_cast<const char*>(kProgram), sizeof(kProgram)});
  const File input(source);
  const File output;
  if (!program.ok() || !input.ok() || !output.ok()) return std::nullopt;
  std::vector<std::string> words = std::move(libraries);
  words.insert(words.begin(), "morpho-compiler");
  words.emplace_back("--");
  words.insert(words.end(), flags.begin(), flags.end());
  Run(program, std::move(words), input, output);
  std::string code = output.Read();
  uint64_t size = 0;
  if (code.size() <= sizeof(size)) return std::nullopt;
  std::memcpy(&size, &code[code.size() - sizeof(size)], sizeof(size));
  if (size != code.size() - sizeof(size)) return std::nullopt;
  code.resize(size);
  return code;
}

}  // namespace morpho::runtime
