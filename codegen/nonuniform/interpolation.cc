module;

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.nonuniform.interpolation;

import morpho.codegen.nonuniform.footprint;

namespace morpho::codegen {
namespace {

constexpr int kThreads = 128;
constexpr int kMostItems = 4;
// Slow axes become loops until what is unrolled loads at most so many bytes.
constexpr int kMostUnrolledBytes = 512;

class Interpolator {
 public:
  explicit Interpolator(Scaffold& scaffold)
      : scaffold_(scaffold),
        builder_(scaffold.builder),
        gridding_(scaffold.node.gridding),
        team_(gridding_.rank() == 3 ? gridding_.width : 1) {}

  GraphKernel Run(const plan::Target& target) && {
    const int64_t points = scaffold_.node.shape.back();
    const int64_t batch = scaffold_.BatchSize();
    const int items = ItemsOfThread(batch, kMostItems);
    const int64_t runs = plan::DivideUp(points, kThreads / team_);
    const Word group = scaffold_.Group(runs * plan::DivideUp(batch, items));
    const Word given_runs = scaffold_.Given(runs);
    const Word thread = scaffold_.Thread();
    const Word index = group % given_runs * (kThreads / team_) + thread / team_;
    Value exists = index < scaffold_.Given(points);
    // The last items are computed twice, and stored once.
    const Word first = group / given_runs * items;
    const Word given_batch = scaffold_.Given(batch);
    for (int item = 0; item < items; ++item)
      items_.push_back(
          scaffold_.BatchAt((first + item).AtMost(given_batch - 1)));

    footprints_ = FootprintsOf(scaffold_, index, exists);
    const Coordinate place = scaffold_.At(
        gridding_.has_ranks ? index
                            : scaffold_.ReadWord(graph::kOrder, index, exists),
        BoundOn(points));
    if (team_ > 1) KeepOwnCell(footprints_.back(), thread % team_);
    for (; loops_ + 1 < gridding_.rank() &&
           std::pow(gridding_.width, gridding_.rank() - loops_) / team_ *
                   items * scaffold_.node.element_bytes() >
               kMostUnrolledBytes;
         ++loops_) {
      for (int cell = 0; cell < gridding_.width; ++cell)
        scaffold_.StoreLds(scaffold_.Thread() * bytes(),
                           RowBytes() * (loops_ * gridding_.width + cell),
                           scaffold_.always, footprints_[loops_].weights[cell]);
    }
    std::vector<Complex> sums = SumsFrom({});
    int64_t lds_bytes = RowBytes() * loops_ * gridding_.width;
    if (team_ > 1) {
      AddTeam(sums, lds_bytes);
      exists = builder_.And(
          exists,
          builder_.And(thread % team_ < 1, thread < kThreads / team_ * team_));
    }
    for (int item = 0; item < items; ++item) {
      items_[item].push_back(place);
      scaffold_.Write(items_[item],
                      builder_.And(exists, first + item < given_batch),
                      sums[item]);
    }
    return std::move(scaffold_).Finish(kThreads, lds_bytes, target);
  }

 private:
  int bytes() const { return plan::Bytes(builder_.precision()); }
  // A loop reads its weights from LDS, where one of each thread makes a row.
  int RowBytes() const { return kThreads * bytes(); }

  void KeepOwnCell(Footprint& footprint, Word own) {
    Value weight = footprint.weights.back();
    for (int cell = gridding_.width - 2; cell >= 0; --cell)
      weight = builder_.Select(own < cell + 1, footprint.weights[cell], weight);
    footprint = {footprint.first + own, {weight}};
  }

  // Gives the first thread of each team the `sums` of all, in LDS that it adds.
  void AddTeam(std::span<Complex> sums, int64_t& lds_bytes) {
    const int element_bytes = scaffold_.node.element_bytes();
    const Word first =
        (scaffold_.Thread() / team_).AtMost(kThreads / team_ - 1) *
        (team_ * element_bytes);
    for (size_t item = 0; item < sums.size(); ++item)
      scaffold_.StoreElement(scaffold_.Thread() * element_bytes,
                             lds_bytes + item * kThreads * element_bytes,
                             sums[item]);
    builder_.Barrier();
    for (Complex& sum : sums) {
      for (int other = 1; other < team_; ++other)
        sum = Add(
            builder_, sum,
            scaffold_.LoadElement(first, lds_bytes + other * element_bytes));
      lds_bytes += kThreads * element_bytes;
    }
  }

  // For each item, the weighted sum over the axes after those of `cells`.
  std::vector<Complex> SumsFrom(const Coordinates& cells) {
    const int axis = std::ssize(cells);
    std::vector<Complex> sums(items_.size(),
                              {builder_.Real(0), builder_.Real(0)});
    if (axis == gridding_.rank()) {
      for (size_t item = 0; item < sums.size(); ++item) {
        Coordinates at = items_[item];
        absl::c_copy(cells, std::back_inserter(at));
        sums[item] = scaffold_.Read(graph::kValues, at);
      }
      return sums;
    }
    const auto add = [&](Word cell, Value weight) {
      const int64_t length = gridding_.axes[axis].length;
      Coordinates more = cells;
      more.push_back(scaffold_.At(
          (footprints_[axis].first + cell).Wrapped(length), length));
      const std::vector<Complex> terms = SumsFrom(more);
      for (size_t item = 0; item < sums.size(); ++item)
        sums[item] = AddWeighted(builder_, sums[item], weight, terms[item]);
    };
    if (axis >= loops_) {
      for (int cell = 0; cell < std::ssize(footprints_[axis].weights); ++cell)
        add(scaffold_.Constant(cell), footprints_[axis].weights[cell]);
      return sums;
    }
    Sums variables(builder_, sums.size(), scaffold_.node.complex);
    // A count that is given keeps the compiler from unrolling.
    builder_.Loop(scaffold_.Given(gridding_.width).value, [&](Value turn) {
      const Word cell = scaffold_.WordOf(turn);
      sums = variables.Read();
      add(cell, scaffold_
                    .LoadLds(builder_.real(), 1,
                             cell * RowBytes() + scaffold_.Thread() * bytes(),
                             RowBytes() * axis * gridding_.width)
                    .real);
      variables.Assign(sums);
    });
    return variables.Read();
  }

  Scaffold& scaffold_;
  Builder& builder_;
  const graph::Gridding& gridding_;
  const int team_;
  std::vector<Coordinates> items_;
  std::vector<Footprint> footprints_;
  int loops_ = 0;
};

}  // namespace

GraphKernel GenerateInterpolation(Scaffold& scaffold,
                                  const plan::Target& target) {
  return Interpolator(scaffold).Run(target);
}

}  // namespace morpho::codegen
