module;

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.test.parsers;

import morpho.api.text.cases;
import morpho.api.text.tuning_file;
import morpho.command.npy;
import morpho.runtime.cache.cache_format;

namespace morpho::test {
namespace {

absl::Status Npy(std::string_view bytes) {
  MORPHO_ASSIGN_OR_RETURN(const command::NpyArray array,
                          command::ParseNpy(bytes));
  command::ToFloatingPoint(array, array.is_single(), /*complex=*/true);
  return absl::OkStatus();
}

absl::Status Cases(std::string_view bytes) {
  MORPHO_ASSIGN_OR_RETURN(const std::vector<api::Case> cases,
                          api::ParseCases(bytes));
  for (const api::Case& one : cases) {
    if (!one.name.starts_with("--")) api::CaseWords(one.problem);
  }
  return absl::OkStatus();
}

absl::Status Tuning(std::string_view bytes) {
  return api::ParseTunings(bytes).status();
}

// An archive's entries are parsed as the cache's files are.
absl::Status Cache(std::string_view bytes) {
  return runtime::OpenArchive(bytes).status();
}

}  // namespace

std::vector<Parser> Parsers() {
  constexpr int64_t kShape[] = {2, 3};
  return {
      {"npy", Npy,
       command::NpyHeader(kShape, /*single=*/true, /*complex=*/true) +
           std::string(48, '?')},
      {"cases", Cases,
       "# note\r\na r2c f32 96x96x96 1 in-place\nb c2c bf16 30 5x40 "
       "input=-1200,1,40 output=1200,1,40 planar-input\n"
       "c --array 4x900 --real --frame 40 --hop 16 --window w --keep 5\n"
       "d --array 3x70 --filter 1x9 --axes 1 --input-strides 71,1\ne --group "
       "3,8:20:4 --batch 2\n"},
      {"tuning", Tuning,
       "morpho-tuning 1\ngfx942 c2r f64 256 5000 in-place = balance 256 whole "
       "16|16,lines=8,threads=128\n"
       "gfx942 --array 900 --filter 9 = balance padded=256,hop=224 256 whole "
       "16|16-filter|16,lines=1,threads=64\n"},
      {"cache", Cache, runtime::MakeArchive([](runtime::CacheVisitor visit) {
         visit("key", "value");
         visit("", "");
       })}};
}

}  // namespace morpho::test
