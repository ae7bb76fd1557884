// libFuzzer on the parser that the variable MORPHO_PARSER names.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <vector>

import morpho.test.parsers;

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace {

const morpho::test::Parser& Chosen() {
  static const std::vector parsers = morpho::test::Parsers();
  const char* name = std::getenv("MORPHO_PARSER");
  for (const morpho::test::Parser& parser : parsers) {
    if (name != nullptr && parser.name == name) return parser;
  }
  std::cerr << "set MORPHO_PARSER to npy, cases, tuning or cache\n";
  std::_Exit(2);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Chosen().parse({reinterpret_cast<const char*>(data), size}).IgnoreError();
  return 0;
}

// Now and then it starts again from the sample, so that it needs no corpus.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t most, unsigned seed) {
  if (seed % 64 == 0) {
    size = std::min(most, Chosen().sample.size());
    std::copy_n(Chosen().sample.begin(), size, data);
  }
  return LLVMFuzzerMutate(data, size, most);
}
