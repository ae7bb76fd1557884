module;

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <map>
#include <numeric>
#include <set>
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
// computed. Smaller messages than this would not fill a link.
constexpr int kMaxChunks = 4;
constexpr int64_t kLeastMessageBytes = 8 << 20;
constexpr int64_t kAlignment = 256;

class AllToAll {
 public:
  AllToAll(int phase, ItineraryDraft& draft)
      : draft_(draft),
        phase_(phase),
        source_(draft.phases[phase]),
        destination_(draft.phases[phase + 1]),
        order_(Order()) {
    for (const Brick& brick : destination_.bricks)
      boxes_.push_back(draft.BoxOf(phase + 1, brick, phase + 1));
  }

  Views Run(const Views& views) {
    for (int index = 0; index < std::ssize(boxes_); ++index) {
      const Brick& brick = destination_.bricks[index];
      if (brick.owner.rank != draft_.rank) continue;
      arrivals_[index] =
          destination_.axes.empty()
              ? draft_.ViewOf(Side::kOutput, brick)
              : Allocate(Store::kReceived, brick.owner.device, boxes_[index]);
    }
    for (int index = 0; index < std::ssize(source_.bricks); ++index) {
      const Brick& brick = source_.bricks[index];
      if (brick.owner.rank == draft_.rank) {
        Depart(brick, views.at(index));
      } else {
        Expect(brick);
      }
    }
    // In place, nothing may arrive before all of the input has been read.
    std::vector<Move>& moves = draft_.itinerary.moves;
    moves.insert(moves.end(), peer_copies_.begin(), peer_copies_.end());
    Append(Merged(within_devices_));
    if (CrossesRanks()) moves.emplace_back(round_);
    Append(Merged(unpacking_));
    if (exchange_.messages > 0 || exchange_.local_bytes > 0 || CrossesRanks())
      draft_.itinerary.exchanges.push_back(exchange_);
    return arrivals_;
  }

 private:
  // How messages and temporaries are laid out. With the axes that are cut on
  // the other side slowest, a piece is contiguous in the temporary and needs no
  // packing there: in the receiver's, or else in the sender's if the receiver
  // is the output.
  std::vector<int> Order() const {
    const bool ends = destination_.axes.empty();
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
    int64_t& most =
        draft_.itinerary.work_bytes[device][static_cast<int>(store) -
                                            static_cast<int>(Store::kReceived)];
    most = std::max(most, used);
    return view;
  }

  Local Copy(const View& from, const View& to) const {
    return {.description = CopyOf(draft_.ScalarAfter(phase_ + 1),
                                  draft_.IsRealAfter(phase_ + 1),
                                  from.box.extents(), from.strides, to.strides),
            .from = from.place,
            .to = to.place,
            .copies = true};
  }

  void Append(const std::vector<Local>& locals) {
    draft_.itinerary.moves.insert(draft_.itinerary.moves.end(), locals.begin(),
                                  locals.end());
  }

  // Transforms `brick` straight into the brick that is to hold all of it, if
  // one on its device is, and that cannot overwrite what is yet to be read.
  bool TransformIntoNext(const Brick& brick, const View& view,
                         const Cuboid& result) {
    for (const auto& [index, arrival] : arrivals_) {
      if (arrival.place.device != brick.owner.device ||
          Intersection(arrival.box, result) != result)
        continue;
      Local local = draft_.TransformOf(phase_, view, arrival.Part(result));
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

  // The axis along which to take `result` in chunks, and how many.
  std::pair<int, int> Chunking(const Brick& brick, const Cuboid& result) const {
    int64_t largest = 0;
    for (const auto& [index, arrival] : arrivals_) {
      if (arrival.place.device != brick.owner.device &&
          Meet(arrival.box, result))
        largest = std::max(
            largest, arrival.Part(Intersection(arrival.box, result)).bytes());
    }
    const int count = static_cast<int>(
        std::min<int64_t>(kMaxChunks, largest / kLeastMessageBytes));
    for (const int axis : order_) {
      // Other ranks expect a brick's piece as one message.
      if (draft_.field.rank_count == 1 && count > 1 &&
          result.extent(axis) >= count &&
          std::ranges::count(source_.axes, axis) == 0)
        return {axis, count};
    }
    return {0, 1};
  }

  void Depart(const Brick& brick, const View& view) {
    if (source_.axes.empty()) return Scatter(view);
    const Cuboid result = draft_.BoxOf(phase_, brick, phase_ + 1);
    if (TransformIntoNext(brick, view, result)) return;
    const auto [axis, count] = Chunking(brick, result);
    const std::vector<Cuboid> inputs = Slabs(view.box, axis, count);
    const std::vector<Cuboid> outputs = Slabs(result, axis, count);
    for (int chunk = 0; chunk < count; ++chunk) {
      const View transformed =
          Allocate(Store::kTransformed, brick.owner.device, outputs[chunk]);
      Append(
          {draft_.TransformOf(phase_, view.Part(inputs[chunk]), transformed)});
      Scatter(transformed);
    }
  }

  void Scatter(const View& view) {
    std::vector<Local> packing;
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
        round_.sends.push_back({owner.rank, piece.place, piece.bytes()});
      }
    }
    Append(Merged(packing));
  }

  void Expect(const Brick& brick) {
    const Cuboid box = draft_.BoxOf(phase_, brick, phase_ + 1);
    for (const auto& [index, arrival] : arrivals_) {
      if (!Meet(box, arrival.box)) continue;
      const View landing = Landing(index, Intersection(box, arrival.box));
      round_.receives.push_back(
          {brick.owner.rank, landing.place, landing.bytes()});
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
  const int phase_;
  const Phase& source_;
  const Phase& destination_;
  const std::vector<int> order_;
  // Of the destination's bricks.
  std::vector<Cuboid> boxes_;
  Views arrivals_;
  std::map<std::pair<int, Store>, int64_t> used_;

  std::vector<PeerCopy> peer_copies_;
  std::vector<Local> within_devices_;
  MessageBatch round_;
  std::vector<Local> unpacking_;
  Exchange exchange_;
};

}  // namespace

Views AppendAllToAll(int phase, const Views& views, ItineraryDraft& draft) {
  return AllToAll(phase, draft).Run(views);
}

}  // namespace morpho::plan
