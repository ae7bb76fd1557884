// usage: program LIBRARY... -- FLAG... <SOURCE >CODE
// Loads the libraries, of which the last is hipRTC, and compiles with it. The
// code is followed by its size in 8 bytes, as the parent may never learn its
// exit status.

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <type_traits>

#include "runtime/gpu/symbols.h"

int main(int count, char** words) {
  void* library = nullptr;
  int next = 1;
  for (; next < count && std::string_view(words[next]) != "--"; ++next) {
    library = dlopen(words[next], RTLD_LAZY);
    if (library == nullptr) return 1;
  }
  if (next++ == count) return 1;
#define MORPHO_BIND(member, hip, cuda, ...)                                    \
  const auto member =                                                          \
      reinterpret_cast<std::add_pointer_t<__VA_ARGS__>>(dlsym(library, #hip)); \
  if ((member) == nullptr) return 1;
  MORPHO_COMPILER_FUNCTIONS(MORPHO_BIND)
#undef MORPHO_BIND
  std::string text;
  for (int each = std::getchar(); each != EOF; each = std::getchar())
    text += static_cast<char>(each);
  void* program = nullptr;
  size_t size = 0;
  if (create(&program, text.c_str(), "morpho", 0, nullptr, nullptr) != 0 ||
      compile(program, count - next, const_cast<const char**>(words + next)) !=
          0 ||
      get_code_size(program, &size) != 0)
    return 1;
  text.resize(size);
  if (get_code(program, text.data()) != 0) return 1;
  text.append(reinterpret_cast<const char*>(&size), sizeof(uint64_t));
  return std::fwrite(text.data(), text.size(), 1, stdout) == 1 ? 0 : 1;
}
