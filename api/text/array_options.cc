module;

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "morpho/fft.h"

module morpho.api.text.array_options;

import morpho.base.text_lines;
import morpho.plan;

namespace morpho::api {
namespace {

constexpr std::string_view kBases[] = {"dct1", "dct2", "dct3", "dct4",
                                       "dst1", "dst2", "dst3", "dst4"};
constexpr std::string_view kMeasures[] = {"none", "magnitude", "power"};
constexpr std::string_view kModes[] = {"full", "same", "valid", "causal",
                                       "circular"};
constexpr std::string_view kNorms[] = {"backward", "forward", "ortho"};
constexpr std::string_view kInputTypes[] = {"precision", "int8", "int16"};

// A flag with its value. Each Read() stores that, or says why it cannot.
struct Flag {
  std::string name;
  std::string_view value = {};

  template <typename Number>
  absl::Status ReadNumber(std::string_view word, Number& number,
                          std::string_view example) const {
    if (absl::SimpleAtoi(word, &number)) return absl::OkStatus();
    return Invalid("--", name, " has '", Quoted(word),
                   "', but takes whole numbers, as in --", name, " ", example);
  }

  absl::Status Read(std::optional<int64_t>& number) const {
    return ReadNumber(value, number.emplace(), "16");
  }

  template <typename Number>
  absl::Status Read(std::vector<Number>& numbers) const {
    numbers.clear();
    for (const std::string_view word : absl::StrSplit(value, ','))
      MORPHO_RETURN_IF_ERROR(ReadNumber(word, numbers.emplace_back(), "1,2"));
    return absl::OkStatus();
  }

  absl::Status Read(std::string& text) const {
    text = value;
    return absl::OkStatus();
  }

  template <typename Enumeration>
  absl::Status Read(Enumeration& choice,
                    std::span<const std::string_view> names) const {
    const absl::StatusOr<int> index = IndexOf(name, value, names);
    if (!index.ok())
      return Invalid("--", name, " is '", Quoted(value),
                     "', but must be one of ", absl::StrJoin(names, ", "));
    choice = static_cast<Enumeration>(*index);
    return absl::OkStatus();
  }

  absl::Status ReadShape(std::vector<int64_t>& shape) const {
    shape.clear();
    for (const std::string_view word :
         absl::StrSplit(value, absl::ByAnyChar("xX")))
      MORPHO_RETURN_IF_ERROR(
          ReadNumber(word, shape.emplace_back(), "8x256x77"));
    return absl::OkStatus();
  }

  // Each item is a length, or FIRST:LAST with or without :STEP.
  absl::Status ReadLengths(std::vector<int64_t>& lengths) const {
    lengths.clear();
    for (const std::string_view item : absl::StrSplit(value, ',')) {
      std::vector<int64_t> range;
      for (const std::string_view word : absl::StrSplit(item, ':'))
        MORPHO_RETURN_IF_ERROR(
            ReadNumber(word, range.emplace_back(), "7,20:1296:4"));
      if (range.size() == 1) range.push_back(range.front());
      if (range.size() == 2) range.push_back(1);
      if (range.size() > 3 || range[0] < 1 || range[1] < range[0] ||
          range[1] > plan::kMaxLength || range[2] < 1)
        return Invalid(
            "--", name, " has '", Quoted(item),
            "', but takes LENGTH or FIRST:LAST:STEP, rising from 1 to 2^40");
      const int64_t count = (range[1] - range[0]) / range[2] + 1;
      if (std::ssize(lengths) + count > plan::kMaxMembers)
        return Invalid("--", name, " has over ", plan::kMaxMembers, " lengths");
      for (int64_t index = 0; index < count; ++index)
        lengths.push_back(range[0] + index * range[2]);
    }
    return absl::OkStatus();
  }

  absl::Status ReadBases(std::vector<Basis>& bases) const {
    if (!bases.empty())
      return Invalid("give only one of --dct, --dst and --bases");
    const std::string list = absl::StrCat(name == "bases" ? "" : name, value);
    for (const std::string_view word : absl::StrSplit(list, ',')) {
      MORPHO_ASSIGN_OR_RETURN(const int index,
                              IndexOf("transform", word, kBases));
      bases.push_back(static_cast<Basis>(index));
    }
    return absl::OkStatus();
  }
};

// Null unless the flag takes no value.
bool* SwitchOf(std::string_view name, ArrayOptions& options) {
  if (name == "inverse") return &options.inverse;
  if (name == "real") return &options.real;
  if (name == "correlate") return &options.correlate;
  if (name == "in-place") return &options.in_place;
  if (name == "may-destroy-input") return &options.may_destroy_input;
  if (name == "planar-input") return &options.input.planar;
  return name == "planar-output" ? &options.output.planar : nullptr;
}

absl::Status Store(const Flag& flag, ArrayOptions& options) {
  const std::string& name = flag.name;
  if (name == "axes") return flag.Read(options.axes);
  if (name == "length") return flag.Read(options.length);
  if (name == "shape") return flag.Read(options.shape);
  if (name == "keep") return flag.Read(options.keep);
  if (name == "first") return flag.Read(options.first);
  if (name == "dct" || name == "dst" || name == "bases")
    return flag.ReadBases(options.bases);
  if (name == "window") return flag.Read(options.window);
  if (name == "measure") return flag.Read(options.measure, kMeasures);
  if (name == "frame") return flag.Read(options.frame);
  if (name == "hop") return flag.Read(options.hop);
  if (name == "mode") return flag.Read(options.mode, kModes);
  if (name == "array") return flag.ReadShape(options.array);
  if (name == "filter") return flag.ReadShape(options.filter);
  if (name == "group") return flag.ReadLengths(options.group);
  if (name == "batch") return flag.Read(options.batch);
  if (name == "precision") return flag.Read(options.precision, kPrecisions);
  if (name == "input-type") return flag.Read(options.input_type, kInputTypes);
  if (name == "input-strides") return flag.Read(options.input.strides);
  if (name == "input-first") return flag.Read(options.input.first);
  if (name == "output-strides") return flag.Read(options.output.strides);
  if (name == "load-callback") return flag.Read(options.load_callback);
  if (name == "store-callback") return flag.Read(options.store_callback);
  if (name != "norm")
    return Invalid("--", Quoted(name),
                   " is no flag of a transform; see morpho --help");
  int norm = 0;
  MORPHO_RETURN_IF_ERROR(flag.Read(norm, kNorms));
  options.norm = kNorms[norm];
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ArrayOptions> ParseArrayOptions(
    std::span<const std::string> words) {
  ArrayOptions options;
  for (auto word = words.begin(); word != words.end(); ++word) {
    std::string_view text = *word;
    if (!absl::ConsumePrefix(&text, "--"))
      return Invalid("expected a flag, but found '", Quoted(text), "'");
    const size_t equals = text.find('=');
    Flag flag = {absl::AsciiStrToLower(text.substr(0, equals))};
    std::ranges::replace(flag.name, '_', '-');
    options.names.push_back(flag.name);
    if (equals != std::string_view::npos) flag.value = text.substr(equals + 1);
    if (bool* const place = SwitchOf(flag.name, options)) {
      if (!absl::SimpleAtob(
              equals == std::string_view::npos ? "true" : flag.value, place))
        return Invalid("--", flag.name, " takes no value");
      continue;
    }
    if (equals == std::string_view::npos && word + 1 != words.end() &&
        !word[1].starts_with("--"))
      flag.value = *++word;
    MORPHO_RETURN_IF_ERROR(Store(flag, options));
    if (flag.value.empty()) return Invalid("--", flag.name, " needs a value");
  }
  return options;
}

}  // namespace morpho::api
