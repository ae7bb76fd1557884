// Every module waits for this file, so that a compiler that cannot build them
// gets one clear message.

#if !defined(__clang__) || __clang_major__ < 21
#error \
    "Morpho needs Clang 21 or later for its C++20 modules: pass --repo_env=CC=clang, or use a package from ./dev package (docs/install.md)."
#endif
