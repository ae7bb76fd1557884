// What one process does in a field's transform: ordinary plans, copies between
// its devices, and messages.

module;

#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

export module morpho.plan.bricks.itinerary;

import morpho.plan;
import morpho.plan.bricks.field;

export namespace morpho::plan {

// The caller's bricks, and the parts of a device's work buffer: what a phase
// has received, the same for the next while that is still being read, what it
// has transformed, and messages on their way.
enum class Store {
  kInput,
  kOutput,
  kSpectrum,
  kReceived,
  kReceivedNext,
  kTransformed,
  kStaging
};
inline constexpr int kWorkStores = 4;

constexpr bool IsCallers(Store store) { return store < Store::kReceived; }

// The place of `store`, which is not the caller's, among those of a device.
constexpr int WorkIndex(Store store) {
  return static_cast<int>(store) - static_cast<int>(Store::kReceived);
}

// An address.
struct Address {
  Store store = Store::kInput;
  int device = 0;
  // Which of the caller's bricks.
  int index = 0;
  // In bytes.
  int64_t offset = 0;
};

// A box of a filter's spectrum.
struct Spectrum {
  Address place;
  Extents strides;
  Scalar scalar = Scalar::kSingle;
  bool real = false;
};

// An ordinary plan on one device.
struct Local {
  Description description;
  Address from;
  Address to;
  // If so, `description` is from CopyOf().
  bool copies = false;
  double scale = 1;
  // Whether it goes the other way than the field's transform.
  bool returns = false;
  // If not null, the transform is multiplied by that and undone. The output
  // strides of `description` are those of the final result.
  std::shared_ptr<const Spectrum> spectrum = {};
};

// Contiguous bytes go from one device of the process to another.
struct PeerCopy {
  Address from;
  Address to;
  int64_t bytes = 0;
  // It waits for what either device does in this many of the first moves.
  PerSide<int> after = {};
};

// Contiguous bytes that go to or come from another process.
struct Message {
  int rank = 0;
  Address place;
  int64_t bytes = 0;
};

// Messages that set out together, and travel while later moves are made. Two
// processes list their messages to each other in the same order.
struct MessageBatch {
  std::vector<Message> sends;
  std::vector<Message> receives;
  // It waits for what the devices do in this many of the first moves.
  int after = 0;
  // Whether the exchange ends here: all processes wait for all their messages.
  bool ends = true;
};

using Move = std::variant<Local, PeerCopy, MessageBatch>;

// What this process sends in one exchange.
struct Exchange {
  // To other devices, its own or not.
  int64_t messages = 0;
  int64_t bytes = 0;
  // From one brick to another on the same device.
  int64_t local_bytes = 0;
};

struct Itinerary {
  // Done in this order, they are right.
  std::vector<Move> moves;
  std::vector<Exchange> exchanges;
  // For each device that has a part, the size of each part of its work buffer.
  std::map<int, std::array<int64_t, kWorkStores>> work_bytes;
  // Whether each brick has any element.
  PerSide<std::vector<bool>> occupied;
  // The same for the bricks of the spectrum, of which a transform has none.
  std::vector<bool> filtered;
  bool in_place = false;
};

// A transform along a new axis of length 1, which only copies. Reals go as the
// real plane of a spectrum, whose imaginary plane it ignores.
Description CopyOf(Scalar scalar, bool real, const Extents& shape,
                   const Extents& input_strides, const Extents& output_strides);

// Turns each run of copies that differ only by steady steps in their offsets
// into one. A slab among thousands would otherwise launch a kernel for each.
std::vector<Local> Merged(std::vector<Local> copies);

// For people to read.
std::string ToString(const Move& move);
std::string ToString(const Itinerary& itinerary);

}  // namespace morpho::plan
