module;

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

module morpho.plan.bricks.itinerary;

namespace morpho::plan {
namespace {

int ElementBytes(const Description& copy) {
  return Bytes(copy.scalar) * (copy.planar.input ? 1 : 2);
}

bool SameArray(const Address& left, const Address& right) {
  return left.store == right.store && left.device == right.device &&
         left.index == right.index;
}

bool Alike(const Local& left, const Local& right) {
  const Description& first = left.description;
  const Description& second = right.description;
  return SameArray(left.from, right.from) && SameArray(left.to, right.to) &&
         first.shape == second.shape &&
         first.strides.input == second.strides.input &&
         first.strides.output == second.strides.output;
}

std::string Name(const Address& place) {
  constexpr std::string_view kNames[] = {"input",    "output",   "spectrum",
                                         "received", "received", "transformed",
                                         "staging"};
  return absl::StrCat(
      kNames[static_cast<int>(place.store)],
      IsCallers(place.store) ? absl::StrCat(" ", place.index) : "");
}

std::string Describe(const Local& local) {
  const Description& description = local.description;
  Extents shape = description.shape;
  if (local.copies) shape.pop_back();
  return absl::StrCat(
      "device ", local.from.device, ": ",
      local.copies
          ? "copy"
          : absl::StrCat(local.spectrum ? "convolve" : "transform", " axes ",
                         absl::StrJoin(description.axes, ","), " of"),
      " ", absl::StrJoin(shape, "x"), ", ", Name(local.from), " -> ",
      Name(local.to));
}

std::string Describe(const PeerCopy& copy) {
  return absl::StrCat("device ", copy.from.device, ": send ", copy.bytes,
                      " bytes, ", Name(copy.from), " -> ", Name(copy.to),
                      " of device ", copy.to.device);
}

std::string Describe(const MessageBatch& batch) {
  return absl::StrCat(batch.ends ? "all ranks: send " : "begin to send ",
                      batch.sends.size(), " messages and receive ",
                      batch.receives.size());
}

}  // namespace

Description CopyOf(Scalar scalar, bool real, const Extents& shape,
                   const Extents& input_strides,
                   const Extents& output_strides) {
  Description copy = {.kind = real ? Kind::kComplexToReal : Kind::kComplex,
                      .scalar = scalar,
                      .shape = shape,
                      .axes = {-1},
                      .strides = {input_strides, output_strides},
                      .planar = {.input = real}};
  for (Extents* numbers :
       {&copy.shape, &copy.strides.input, &copy.strides.output})
    numbers->push_back(1);
  return copy;
}

std::vector<Local> Merged(std::vector<Local> copies) {
  std::vector<Local> merged;
  for (size_t first = 0, end = 0; first < copies.size(); first = end) {
    const auto step = [&](size_t index) {
      return std::pair(
          copies[index].from.offset - copies[index - 1].from.offset,
          copies[index].to.offset - copies[index - 1].to.offset);
    };
    end = first + 1;
    while (end < copies.size() && Alike(copies[first], copies[end]) &&
           step(end) == step(first + 1))
      ++end;
    // The steps need only the addresses, which a move leaves.
    Description& copy =
        merged.emplace_back(std::move(copies[first])).description;
    if (end - first == 1) continue;
    copy.shape.insert(copy.shape.begin(), static_cast<int64_t>(end - first));
    copy.strides.input.insert(copy.strides.input.begin(),
                              step(first + 1).first / ElementBytes(copy));
    copy.strides.output.insert(copy.strides.output.begin(),
                               step(first + 1).second / ElementBytes(copy));
  }
  return merged;
}

std::string ToString(const Move& move) {
  return std::visit([](const auto& each) { return Describe(each); }, move);
}

std::string ToString(const Itinerary& itinerary) {
  std::string text;
  for (const Move& move : itinerary.moves)
    absl::StrAppend(&text, ToString(move), "\n");
  int number = 0;
  for (const Exchange& exchange : itinerary.exchanges) {
    absl::StrAppend(&text, "exchange ", ++number, ": ", exchange.bytes,
                    " bytes in ", exchange.messages, " messages, and ",
                    exchange.local_bytes, " bytes within devices\n");
  }
  if (number == 0) text += "no exchange\n";
  return text;
}

}  // namespace morpho::plan
