module;

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

module morpho.plan.bricks.all_to_all;

import morpho.plan;
import morpho.plan.bricks.field;
import morpho.plan.bricks.itinerary;
import morpho.plan.bricks.phases;
import morpho.plan.bricks.splitting;
import morpho.plan.bricks.view;

namespace morpho::plan {
namespace {

// A brick is transformed in chunks, so that the first travel while the rest are
// computed. Smaller messages than these would not fill a link between devices,
// or a network.
constexpr int kMaxChunks = 4;
constexpr int64_t kLeastCopyBytes = 8 << 20;
constexpr int64_t kLeastMessageBytes = 512 << 10;
constexpr int64_t kAlignment = 256;

class AllToAll {
 public:
  AllToAll(int phase, ItineraryDraft& draft)
      : draft_(draft),
        moves_(draft.itinerary.moves),
        phase_(phase),
        source_(draft.phases[phase]),
        destination_(draft.phases[phase + 1]),
        order_(Order()),
        boxes_(Boxes()),
        chunks_(Chunks()),
        start_(Made()) {}

  Views Run(const Views& views) {
    PlaceArrivals(views);
    for (const Brick& brick : source_.bricks) {
      if (brick.owner.rank != draft_.rank) Expect(brick);
    }
    for (const auto& [index, view] : views) Depart(source_.bricks[index], view);
    const int read = Made();
    Append(Merged(std::move(within_devices_)));
    for (PeerCopy& copy : peer_copies_) {
      copy.after.output = overwrites_ ? read : start_;
      moves_.emplace_back(copy);
    }
    const bool crosses_ranks = CrossesRanks();
    if (crosses_ranks)
      moves_.emplace_back(
          MessageBatch{std::move(ready_), std::move(receives_), read});
    Append(Merged(std::move(unpacking_)));
    if (exchange_.messages > 0 || exchange_.local_bytes > 0 || crosses_ranks)
      draft_.itinerary.exchanges.push_back(exchange_);
    return arrivals_;
  }

 private:
  int Made() const { return static_cast<int>(moves_.size()); }

  std::vector<Cuboid> Boxes() const {
    std::vector<Cuboid> boxes;
    for (const Brick& brick : destination_.bricks)
      boxes.push_back(draft_.BoxOf(phase_ + 1, brick, phase_ + 1));
    return boxes;
  }

  // All ranks give the same answer, which the largest brick decides.
  int Chunks() const {
    if (!source_.computes()) return 1;
    const Brick& brick = *std::ranges::max_element(
        source_.bricks, {},
        [](const Brick& each) { return each.box.volume(); });
    const Cuboid result = draft_.BoxOf(phase_, brick, phase_ + 1);
    int64_t chunks = 1;
    for (int index = 0; index < std::ssize(boxes_); ++index) {
      const Owner& owner = destination_.bricks[index].owner;
      if (owner == brick.owner || !Meet(result, boxes_[index])) continue;
      chunks = std::max(
          chunks, Intersection(result, boxes_[index]).volume() *
                      draft_.ElementBytesAfter(phase_ + 1) /
                      (owner.rank == brick.owner.rank ? kLeastCopyBytes
                                                      : kLeastMessageBytes));
    }
    return static_cast<int>(std::min<int64_t>(chunks, kMaxChunks));
  }

  // The chunks of `box`, which is that of a brick on either side of its
  // transform.
  std::vector<Cuboid> ChunksOf(const Cuboid& box) const {
    for (const int axis : order_) {
      if (box.extent(axis) >= chunks_ &&
          std::ranges::count(source_.axes, axis) == 0)
        return Slabs(box, axis, chunks_);
    }
    return {box};
  }

  void PlaceArrivals(const Views& views) {
    const Store read =
        views.empty() ? Store::kInput : views.begin()->second.place.store;
    Store store = Store::kOutput;
    if (destination_.computes())
      store = chunks_ > 1 && read == Store::kReceived ? Store::kReceivedNext
                                                      : Store::kReceived;
    overwrites_ =
        store == read || (draft_.field.whole.in_place &&
                          read == Store::kInput && store == Store::kOutput);
    for (int index = 0; index < std::ssize(boxes_); ++index) {
      const Brick& brick = destination_.bricks[index];
      if (brick.owner.rank != draft_.rank) continue;
      arrivals_[index] =
          store == Store::kOutput
              ? draft_.ViewOf(store, brick)
              : Allocate(store, brick.owner.device, boxes_[index]);
    }
  }

  // How messages and temporaries are laid out. With the axes that are cut on
  // the other side slowest, a piece is contiguous in the temporary and needs no
  // packing there: in the receiver's, or else in the sender's if the receiver
  // is the output.
  std::vector<int> Order() const {
    const bool ends = !destination_.computes();
    std::vector<int> order(draft_.field.whole.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(order, [&](int axis) {
      return Cut((ends ? destination_ : source_).bricks, axis) &&
             !Cut((ends ? source_ : destination_).bricks, axis);
    });
    return order;
  }

  // All ranks give the same answer, as they must all join a batch of messages
  // or none.
  bool CrossesRanks() const {
    if (draft_.field.rank_count == 1) return false;
    std::array<std::set<std::tuple<int, Extents, Extents>>, 2> held;
    for (const int side : {0, 1}) {
      for (const Brick& brick : draft_.phases[phase_ + side].bricks) {
        const Cuboid box = draft_.BoxOf(phase_ + side, brick, phase_ + 1);
        held[side].emplace(brick.owner.rank, box.lower, box.upper);
      }
    }
    return held[0] != held[1];
  }

  View Allocate(Store store, int device, const Cuboid& box) {
    int64_t& used = used_[{device, store}];
    View view = {box,
                 {store, device, 0, used},
                 DenseStrides(box, order_),
                 draft_.ElementBytesAfter(phase_ + 1)};
    used += RoundUp(view.bytes(), kAlignment);
    int64_t& most = draft_.itinerary.work_bytes[device][WorkIndex(store)];
    most = std::max(most, used);
    return view;
  }

  Local Copy(const View& from, const View& to) const {
    return {.description = CopyOf(draft_.ScalarAfter(phase_ + 1),
                                  draft_.FormAfter(phase_ + 1).real,
                                  from.box.extents(), from.strides, to.strides),
            .from = from.place,
            .to = to.place,
            .copies = true};
  }

  void Append(std::vector<Local> locals) {
    for (Local& local : locals) moves_.emplace_back(std::move(local));
  }

  // Transforms `brick` straight into the brick that is to hold all of it, if
  // one on its device is, and that cannot overwrite what is yet to be read.
  bool TransformIntoNext(const Brick& brick, const View& view,
                         const Cuboid& result) {
    for (const auto& [index, arrival] : arrivals_) {
      if (arrival.place.device != brick.owner.device ||
          !Meet(arrival.box, result) ||
          Intersection(arrival.box, result) != result)
        continue;
      Local local =
          draft_.TransformOf(phase_, brick, view, arrival.Part(result));
      if (local.from.store == local.to.store) return false;
      if (draft_.field.whole.in_place && local.from.store == Store::kInput &&
          local.to.store == Store::kOutput) {
        local.description.in_place = true;
        if (local.from.index != local.to.index || arrival.box != result ||
            !MakeProblem(local.description).ok())
          return false;
      }
      Append({local});
      return true;
    }
    return false;
  }

  void Depart(const Brick& brick, const View& view) {
    if (!source_.computes()) return Scatter(view);
    const Cuboid result = draft_.BoxOf(phase_, brick, phase_ + 1);
    if (TransformIntoNext(brick, view, result)) return;
    const std::vector<Cuboid> inputs = ChunksOf(view.box);
    const std::vector<Cuboid> outputs = ChunksOf(result);
    for (size_t chunk = 0; chunk < inputs.size(); ++chunk) {
      const int packed = Made();
      const View transformed =
          Allocate(Store::kTransformed, brick.owner.device, outputs[chunk]);
      moves_.emplace_back(draft_.TransformOf(
          phase_, brick, view.Part(inputs[chunk]), transformed));
      // The host waits for a chunk only once its device has the next to do.
      if (!ready_.empty() && chunks_ > 1) SetOut(packed);
      Scatter(transformed);
    }
  }

  // Sends the messages that are ready `after` so many moves.
  void SetOut(int after) {
    MessageBatch batch = {
        .sends = std::exchange(ready_, {}), .after = after, .ends = false};
    if (!overwrites_) batch.receives = std::exchange(receives_, {});
    moves_.emplace_back(std::move(batch));
  }

  void Scatter(const View& view) {
    std::vector<Local> packing;
    const size_t first_copy = peer_copies_.size();
    for (int index = 0; index < std::ssize(boxes_); ++index) {
      if (!Meet(view.box, boxes_[index])) continue;
      View piece = view.Part(Intersection(view.box, boxes_[index]));
      const Owner& owner = destination_.bricks[index].owner;
      if (owner == Owner{draft_.rank, view.place.device}) {
        within_devices_.push_back(
            Copy(piece, arrivals_[index].Part(piece.box)));
        exchange_.local_bytes += piece.bytes();
        continue;
      }
      if (!IsDense(piece, order_)) {
        const View packed =
            Allocate(Store::kStaging, view.place.device, piece.box);
        packing.push_back(Copy(piece, packed));
        piece = packed;
      }
      ++exchange_.messages;
      exchange_.bytes += piece.bytes();
      if (owner.rank == draft_.rank) {
        peer_copies_.push_back(
            {piece.place, Landing(index, piece.box).place, piece.bytes()});
      } else {
        ready_.push_back({owner.rank, piece.place, piece.bytes()});
      }
    }
    Append(Merged(std::move(packing)));
    for (PeerCopy& copy : std::span(peer_copies_).subspan(first_copy))
      copy.after.input = Made();
  }

  void Expect(const Brick& brick) {
    for (const Cuboid& chunk :
         ChunksOf(draft_.BoxOf(phase_, brick, phase_ + 1))) {
      for (const auto& [index, arrival] : arrivals_) {
        if (!Meet(chunk, arrival.box)) continue;
        const View landing = Landing(index, Intersection(chunk, arrival.box));
        receives_.push_back({brick.owner.rank, landing.place, landing.bytes()});
      }
    }
  }

  // Where the message with `box` of the brick `index` is put.
  View Landing(int index, const Cuboid& box) {
    View piece = arrivals_.at(index).Part(box);
    if (IsDense(piece, order_)) return piece;
    View staged = Allocate(Store::kStaging, piece.place.device, box);
    unpacking_.push_back(Copy(staged, piece));
    return staged;
  }

  ItineraryDraft& draft_;
  std::vector<Move>& moves_;
  const int phase_;
  const Phase& source_;
  const Phase& destination_;
  const std::vector<int> order_;
  // Of the destination's bricks.
  const std::vector<Cuboid> boxes_;
  const int chunks_;
  // The moves before this exchange's.
  const int start_;
  Views arrivals_;
  // Whether nothing may arrive before all of the source has been read.
  bool overwrites_ = false;
  std::map<std::pair<int, Store>, int64_t> used_;

  std::vector<PeerCopy> peer_copies_;
  std::vector<Local> within_devices_;
  // Messages that are in no batch yet.
  std::vector<Message> ready_;
  std::vector<Message> receives_;
  std::vector<Local> unpacking_;
  Exchange exchange_;
};

}  // namespace

Views AppendAllToAll(int phase, const Views& views, ItineraryDraft& draft) {
  return AllToAll(phase, draft).Run(views);
}

}  // namespace morpho::plan
