module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

module morpho.codegen.nonuniform.spreading;

import morpho.codegen.nonuniform.footprint;
import morpho.graph.nonuniform.choice;

namespace morpho::codegen {
namespace {

using graph::GridAxis;
using enum Type;

constexpr int kThreads = graph::kSpreadThreads;
// The widest access to LDS.
constexpr int kAccessBytes = 16;
constexpr int kMostSumBytes = 256;
constexpr int kMostItems = 4;
// The points that a thread takes in one turn of its loop.
constexpr int kUnrolled = 2;

// The points of a slab's bins that reach the tile, in one row of bins. They
// wrap round from the end of that, which has `length` of them.
struct Range {
  Word count;
  Word begin;
  Word end;
  Word length;
};

class Spreader {
 public:
  explicit Spreader(Scaffold& scaffold)
      : scaffold_(scaffold),
        builder_(scaffold.builder),
        gridding_(scaffold.node.gridding),
        axes_(gridding_.axes),
        helps_(scaffold.node.op == graph::Op::kShares),
        marches_(gridding_.rank() > 1),
        slab_(marches_ ? axes_.front().bin : 1),
        depth_(marches_ ? slab_ + gridding_.width - 1 : 1),
        lead_(marches_ ? gridding_.LeadOf(axes_.front()) : 0),
        slabs_(marches_ ? BinsRead(axes_.front()) : 1),
        rows_(gridding_.rank() == 3 ? BinsRead(axes_[1]) : 1),
        bytes_(plan::Bytes(builder_.precision())),
        element_bytes_(scaffold.node.element_bytes()),
        items_(
            ItemsOfThread(scaffold.BatchSize(),
                          std::clamp(kMostSumBytes / (depth_ * element_bytes_),
                                     1, kMostItems))) {
    record_bytes_ = plan::RoundUp(items_ * element_bytes_, kAccessBytes);
    for (int axis = 0; axis < gridding_.rank(); ++axis) {
      const bool is_across = axis > 0 || !marches_;
      lanes_ *= is_across ? axes_[axis].tile : 1;
      weights_at_.push_back(record_bytes_);
      record_bytes_ += plan::RoundUp(
          (is_across ? axes_[axis].tile : depth_) * bytes_, kAccessBytes);
    }
    weights_at_.push_back(record_bytes_);
    // An odd multiple spreads the records over the banks.
    record_bytes_ |= kAccessBytes;
    ranges_at_ =
        kThreads *
        std::max<int64_t>(record_bytes_,
                          teams() > 1 ? slab_ * items_ * element_bytes_ : 0);
  }

  GraphKernel Run(const plan::Target& target) && {
    int64_t tiles = 1;
    for (const GridAxis& axis : axes_) tiles *= axis.tiles();
    const int64_t blocks = plan::DivideUp(scaffold_.BatchSize(), items_);
    const Word group =
        scaffold_.Group(blocks * (helps_ ? gridding_.helpers : tiles));
    const Word given_blocks = scaffold_.Given(blocks);
    batch_ = scaffold_.Given(scaffold_.BatchSize());
    first_item_ = group % given_blocks * items_;
    const Word number = group / given_blocks;
    const Word tile =
        helps_ ? scaffold_.ReadWord(graph::kHelpedTiles, number) : number;
    builder_.If(tile < tiles, [&] {
      const Word first = scaffold_.ReadWord(graph::kHelperStarts, tile);
      helpers_ = scaffold_.ReadWord(graph::kHelperStarts, tile + 1) - first;
      helper_ = helps_ ? number : first;
      SpreadOn(tile, helps_ ? number - first + 1 : number.Of(0));
    });
    return std::move(scaffold_).Finish(
        kThreads, ranges_at_ + kAccessBytes * slabs_ * rows_, target);
  }

 private:
  int BinsRead(const GridAxis& axis) const {
    return gridding_.LeadOf(axis) + axis.tile / axis.bin;
  }
  int teams() const { return kThreads / lanes_; }
  Word Team() {
    return teams() > 1 ? scaffold_.Thread() / lanes_ : scaffold_.Constant(0);
  }
  Word Lane() { return scaffold_.Thread() % lanes_; }

  // The thread's cell of the tile, along an axis across it.
  Word LaneAlong(int axis) {
    return axis + 1 == gridding_.rank() ? Lane() % axes_.back().tile
                                        : Lane() / axes_.back().tile;
  }

  // Bin `index` of those that the tile reads along `axis`.
  Word BinOf(int axis, Word index) {
    const GridAxis& own = axes_[axis];
    return (corner_[axis] / own.bin + index +
            (own.bins() - gridding_.LeadOf(own))) %
           own.bins();
  }

  // It takes the rounds from `share` on, in turn with the others of `tile`.
  void SpreadOn(Word tile, Word share) {
    corner_.resize(axes_.size());
    for (int axis = gridding_.rank() - 1; axis >= 0; --axis) {
      corner_[axis] = tile % axes_[axis].tiles() * axes_[axis].tile;
      tile = tile / axes_[axis].tiles();
    }
    FindRanges();
    Sums sums(builder_, depth_ * items_, scaffold_.node.complex);
    builder_.Loop(scaffold_.Given(slabs_).value, [&](Value turn) {
      const Word slab = scaffold_.WordOf(turn);
      const std::vector<Range> ranges = RangesOf(slab);
      Word count = slab.Of(0);
      for (const Range& range : ranges) count = count + range.count;
      const Word rounds =
          ((count + (kThreads - 1)) / kThreads + helpers_ - share) /
          (helpers_ + 1);
      builder_.Loop(rounds.value, [&](Value round) {
        const Word first =
            (scaffold_.WordOf(round) * (helpers_ + 1) + share) * kThreads;
        Stage(ranges, first, count);
        builder_.Barrier();
        AddStaged((count - first).AtMost(kThreads), sums);
        builder_.Barrier();
      });
      std::vector<Complex> values = sums.Read();
      builder_.If(slab.Of(lead_) < slab + 1,
                  [&] { Deliver(slab - lead_, values); });
      values.erase(values.begin(), values.begin() + slab_ * items_);
      values.resize(depth_ * items_, {builder_.Real(0), builder_.Real(0)});
      sums.Assign(values);
    });
  }

  // Puts those of all slabs in LDS, so that no slab waits for memory twice.
  void FindRanges() {
    const int last = gridding_.rank() - 1;
    const int64_t bins = axes_.back().bins();
    const Word first = BinOf(last, scaffold_.Constant(0));
    const Word stop = first + BinsRead(axes_.back());
    for (int done = 0; done < slabs_ * rows_; done += kThreads) {
      const Word number = scaffold_.Thread() + done;
      const Value exists = number < slabs_ * rows_;
      Word row = marches_ ? BinOf(0, number / rows_) : number.Of(0);
      if (last == 2) row = row * axes_[1].bins() + BinOf(1, number % rows_);
      const auto start = [&](auto bin) {
        return scaffold_.ReadWord(graph::kBinStarts, row * bins + bin, exists);
      };
      const Word begin = start(first);
      const Word end = start(bins);
      const Word length = end - start(0);
      const Word count = start(stop.Wrapped(bins)) - begin +
                         length.Of(0).If(stop < bins, length);
      scaffold_.StoreLds(number * kAccessBytes, ranges_at_, exists, count.value,
                         begin.value);
      scaffold_.StoreLds(number * kAccessBytes, ranges_at_ + 8, exists,
                         end.value, length.value);
    }
    builder_.Barrier();
  }

  std::vector<Range> RangesOf(Word slab) {
    std::vector<Range> ranges;
    for (int row = 0; row < rows_; ++row) {
      const auto pair = [&](int offset) {
        return scaffold_.LoadLds(kUint32, 2, slab * (rows_ * kAccessBytes),
                                 ranges_at_ + row * kAccessBytes + offset);
      };
      const auto [count, begin] = pair(0);
      const auto [end, length] = pair(8);
      ranges.push_back({{&builder_, count},
                        {&builder_, begin},
                        {&builder_, end},
                        {&builder_, length}});
    }
    return ranges;
  }

  // Writes the record of a thread's point of the `count` in `ranges`, from
  // `begin` on: its values, and its weight for each cell along each axis.
  void Stage(std::span<const Range> ranges, Word begin, Word count) {
    Word number = begin + scaffold_.Thread();
    const Value exists = number < count;
    Word index = number;
    for (const Range& range : ranges) {
      const Word own = range.begin + number;
      index = own.If(own < range.end, own - range.length)
                  .If(number < range.count, index);
      number = number - range.count;
    }
    const Word record = scaffold_.Thread() * record_bytes_;
    std::vector<Complex> values;
    for (int item = 0; item < items_; ++item) {
      Coordinates at =
          scaffold_.BatchAt((first_item_ + item).AtMost(batch_ - 1));
      at.push_back(scaffold_.At(
          index, BoundOn(scaffold_.Operand(graph::kOrder).elements())));
      values.push_back(scaffold_.Read(graph::kValues, at, exists));
    }
    const std::vector<Footprint> footprints =
        FootprintsOf(scaffold_, index, exists, begin);
    for (int64_t offset = weights_at_.front(); offset < weights_at_.back();
         offset += 2 * bytes_)
      scaffold_.StoreLds(record, offset, scaffold_.always, builder_.Real(0),
                         builder_.Real(0));
    for (int item = 0; item < items_; ++item)
      scaffold_.StoreElement(record, item * element_bytes_, values[item]);
    for (int axis = 0; axis < gridding_.rank(); ++axis) {
      const GridAxis& own = axes_[axis];
      const bool is_across = axis > 0 || !marches_;
      const Word distance =
          footprints[axis].first - BinOf(axis, number.Of(0)) * own.bin;
      const Word first = is_across ? distance.AtMost(distance + own.length) -
                                         gridding_.LeadOf(own) * own.bin
                                   : footprints[axis].first % slab_;
      for (int cell = 0; cell < gridding_.width; ++cell)
        scaffold_.StoreLds(
            record + (first + cell) * bytes_, weights_at_[axis],
            is_across ? first + cell < own.tile : scaffold_.always,
            footprints[axis].weights[cell]);
    }
  }

  // Records past the `count` have values of zero.
  void AddStaged(Word count, Sums& sums) {
    const int step = kUnrolled * teams();
    builder_.Loop(((count + (step - 1)) / step).value, [&](Value turn) {
      const Word records =
          (scaffold_.WordOf(turn) * step + Team()) * record_bytes_;
      std::vector<Complex> values = sums.Read();
      for (int point = 0; point < step; point += teams()) {
        const int64_t record = point * record_bytes_;
        Value across = builder_.Real(1);
        for (int axis = marches_ ? 1 : 0; axis < gridding_.rank(); ++axis)
          across = builder_.Multiply(
              across, scaffold_
                          .LoadLds(builder_.real(), 1,
                                   records + LaneAlong(axis) * bytes_,
                                   record + weights_at_[axis])
                          .real);
        std::vector<Value> along;
        for (int cell = 0; cell < depth_ && marches_; cell += 2) {
          const Complex two =
              scaffold_.LoadLds(builder_.real(), 2, records,
                                record + weights_at_[0] + cell * bytes_);
          along.insert(along.end(), {two.real, two.imaginary});
        }
        for (int item = 0; item < items_; ++item) {
          const Complex value =
              scaffold_.LoadElement(records, record + item * element_bytes_);
          for (int cell = 0; cell < depth_; ++cell) {
            Complex& sum = values[cell * items_ + item];
            sum = marches_ ? AddWeighted(builder_, sum, along[cell],
                                         Scale(builder_, value, across))
                           : AddWeighted(builder_, sum, across, value);
          }
        }
      }
      sums.Assign(values);
    });
  }

  // Of the first `count` of all teams' `values`: the sums that fall to this
  // one.
  std::vector<Complex> AddTeams(std::span<const Complex> values, int count) {
    if (teams() == 1) return {values.begin(), values.begin() + count};
    const int row_bytes = kThreads * element_bytes_;
    for (int number = 0; number < count; ++number)
      scaffold_.StoreElement(scaffold_.Thread() * element_bytes_,
                             number * row_bytes, values[number]);
    builder_.Barrier();
    std::vector<Complex> totals;
    for (int first = 0; first < count; first += teams()) {
      const Word row = (Team() + first).AtMost(count - 1) * row_bytes;
      Complex& total =
          totals.emplace_back(Complex{builder_.Real(0), builder_.Real(0)});
      // Each team begins with its own, in other banks than the next.
      for (int team = 0; team < teams(); ++team) {
        const Word thread = (scaffold_.Thread() + team * lanes_) % kThreads;
        total = Add(builder_, total,
                    scaffold_.LoadElement(row + thread * element_bytes_, 0));
      }
    }
    builder_.Barrier();
    return totals;
  }

  // Stores the cells of `slab` of the tile, which no later point reaches.
  void Deliver(Word slab, std::span<const Complex> values) {
    const int count = slab_ * items_;
    std::vector<Complex> totals = AddTeams(values, count);
    const auto number_of = [&](size_t index) {
      return Team() + static_cast<int64_t>(index) * teams();
    };
    const auto item_of = [&](size_t index) {
      return first_item_ + number_of(index) % items_;
    };
    const auto cell_of = [&](size_t index) {
      return slab * slab_ + number_of(index) / items_;
    };
    const auto exists = [&](size_t index) {
      return builder_.And(
          count % teams() == 0 ? scaffold_.always : number_of(index) < count,
          items_ == 1 ? scaffold_.always : item_of(index) < batch_);
    };
    const auto batch_of = [&](size_t index) {
      return scaffold_.BatchAt(item_of(index), teams() == 1 || items_ == 1);
    };
    const auto in_shares = [&](size_t index, Word helper) {
      Coordinates at = batch_of(index);
      at.push_back(scaffold_.At(helper, gridding_.helpers, true));
      at.push_back(scaffold_.At(cell_of(index) * lanes_ + Lane(),
                                gridding_.tile_cells()));
      return at;
    };
    if (helps_) {
      for (size_t index = 0; index < totals.size(); ++index)
        scaffold_.Write(in_shares(index, helper_), exists(index),
                        totals[index]);
      return;
    }
    Sums sums(builder_, totals.size(), scaffold_.node.complex);
    sums.Assign(totals);
    builder_.Loop(helpers_.value, [&](Value turn) {
      totals = sums.Read();
      for (size_t index = 0; index < totals.size(); ++index)
        totals[index] = Add(
            builder_, totals[index],
            scaffold_.Read(graph::kCoordinates,
                           in_shares(index, helper_ + scaffold_.WordOf(turn)),
                           exists(index)));
      sums.Assign(totals);
    });
    totals = sums.Read();
    for (size_t index = 0; index < totals.size(); ++index) {
      Coordinates at = batch_of(index);
      Value inside = exists(index);
      for (int axis = 0; axis < gridding_.rank(); ++axis) {
        const GridAxis& own = axes_[axis];
        const Word cell =
            corner_[axis] +
            (axis == 0 && marches_ ? cell_of(index) : LaneAlong(axis));
        if (own.length % own.tile != 0)
          inside = builder_.And(inside, cell < own.length);
        at.push_back(scaffold_.At(cell, own.length));
      }
      scaffold_.Write(at, inside, totals[index]);
    }
  }

  Scaffold& scaffold_;
  Builder& builder_;
  const graph::Gridding& gridding_;
  const std::vector<GridAxis>& axes_;
  const bool helps_;
  // With one axis, a tile is a single slab of one cell.
  const bool marches_;
  // The cells of a slab, and those that its points reach.
  const int slab_;
  const int depth_;
  // The slabs before the tile, all of them, and the rows of bins in each.
  const int lead_;
  const int slabs_;
  const int rows_;
  const int bytes_;
  const int element_bytes_;
  // Of the batch, for each thread.
  const int items_;
  // The threads across the tile.
  int lanes_ = 1;
  // LDS has a record for each thread, and then the ranges.
  int64_t record_bytes_ = 0;
  std::vector<int64_t> weights_at_;
  int64_t ranges_at_ = 0;
  Word batch_;
  Word first_item_;
  // The tile's first cell, its count of helpers, and this one or the first.
  std::vector<Word> corner_;
  Word helpers_;
  Word helper_;
};

}  // namespace

GraphKernel GenerateSpreading(Scaffold& scaffold, const plan::Target& target) {
  return Spreader(scaffold).Run(target);
}

}  // namespace morpho::codegen
