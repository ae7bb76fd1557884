module;

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.plan.kernel.lds_layout;

namespace morpho::plan {
namespace {

// A phase is the lanes that LDS serves in one cycle. An odd count of samples
// does not fall in step with a power of two.
constexpr int kSampledPhases = 9;
// Of any target.
constexpr int kMostBanks = 64;
// Leaving the layout in place saves a barrier, which is worth this many extra
// cycles for every access.
constexpr double kBarrierWorth = 0.12;
// A swizzle costs instructions, which fewer conflicts than this do not repay.
constexpr double kSwizzleWorth = 0.2;

// What a unit of the threaded `digit` is in the digits that LDS holds on `side`
// of `step`.
Term InStoredDigits(const Step& step, Side side, int digit) {
  const bool input = side == Side::kInput;
  Term term = {digit, 1};
  for (size_t count = 0; count < step.stages.size(); ++count) {
    const Stage& stage =
        step.stages[input ? step.stages.size() - 1 - count : count];
    if (const Regrouping* regrouping = RegroupingOf(stage, side)) {
      const auto part =
          std::ranges::find(regrouping->parts, term.digit, &Term::digit);
      if (part != regrouping->parts.end())
        term = {regrouping->digit, term.weight * part->weight};
    }
    const auto* untangle = As<Untangle>(stage);
    if (untangle != nullptr && digit == untangle->pair)
      term.digit = input ? untangle->from() : untangle->to();
  }
  return term;
}

// Finds one layout for the exchanges [first, last], which have the same digits.
class Search {
 public:
  Search(const Kernel& kernel, int first, int last, int64_t most_cells,
         const Target& target)
      : kernel_(kernel),
        most_cells_(most_cells),
        slots_(target.bank_row_bytes() / kernel.cell_bytes()),
        phase_lanes_(std::min(slots_, target.wave_size)) {
    for (const int digit : kernel.steps[first].stored) {
      if (kernel.digits[digit].size > 1) digits_.push_back(digit);
    }
    for (int exchange = first; exchange <= last; ++exchange) {
      Sample(kernel.steps[exchange], Side::kOutput);
      Sample(kernel.steps[exchange + 1], Side::kInput);
    }
    // Only the nesting of the digits that lanes tell apart matters, so a few
    // orders are enough: the writer's, the reader's, and each with the other's
    // fastest digit outermost, where its padding costs least.
    const std::vector<int> writer = Nesting(kernel.steps[first], Side::kOutput);
    const std::vector<int> reader =
        Nesting(kernel.steps[last + 1], Side::kInput);
    for (const std::vector<int>& nesting :
         {writer, reader, WithOutermost(writer, reader),
          WithOutermost(reader, writer)}) {
      if (best_.conflicts == 1) break;
      best_ = std::min(best_, Descend(nesting));
    }
    for (const std::vector<int>& nesting : {writer, reader}) {
      if (best_.conflicts <= 1 + kSwizzleWorth) break;
      const std::vector<int> packed(nesting.size(), -1);
      for (int64_t period = slots_; period < best_.cells; period *= 2) {
        best_ = std::min(best_, Evaluate(nesting, packed, best_, period));
      }
    }
  }

  // The mean cycles of an access, over those that it would take at best.
  double conflicts() const { return best_.conflicts; }

  ExchangeLayout layout() const {
    ExchangeLayout layout = {
        .cells = best_.cells, .period = best_.period, .slots = slots_};
    for (size_t index = 0; index < digits_.size(); ++index) {
      layout.cell.push_back({digits_[index], best_.strides[index]});
    }
    return layout;
  }

 private:
  struct Trial {
    double conflicts = kMostBanks + 1;
    int64_t cells = 0;
    int64_t period = 0;
    std::vector<int64_t> strides;

    bool operator<(const Trial& other) const {
      return std::tie(conflicts, cells) <
             std::tie(other.conflicts, other.cells);
    }
  };

  int PositionOf(int digit) const {
    return static_cast<int>(absl::c_find(digits_, digit) - digits_.begin());
  }

  // Records the digits of the lanes in a spread of the step's phases.
  void Sample(const Step& step, Side side) {
    const int spacing = TakesNeighbours(kernel_, step) ? 2 : 1;
    const int64_t lanes = kernel_.Count(step.threaded) / spacing;
    const int64_t phases = DivideUp(lanes, phase_lanes_);
    const int64_t skip = phases / kSampledPhases | 1;
    for (int sample = 0; sample < kSampledPhases; ++sample) {
      const int64_t start = sample * skip % phases * phase_lanes_;
      const int64_t end = std::min(lanes, start + phase_lanes_);
      phase_sizes_.push_back(static_cast<int>(end - start));
      for (int64_t lane = start; lane < end; ++lane) {
        const size_t row = samples_.size();
        samples_.resize(row + digits_.size());
        int64_t rest = lane * spacing;
        for (const int digit : step.threaded) {
          const int64_t size = kernel_.digits[digit].size;
          if (size == 1) continue;
          const Term term = InStoredDigits(step, side, digit);
          if (kernel_.digits[term.digit].size > 1)
            samples_[row + PositionOf(term.digit)] += rest % size * term.weight;
          rest /= size;
        }
      }
    }
  }

  // Positions in `digits_`, innermost first, as the lanes of `step` run.
  std::vector<int> Nesting(const Step& step, Side side) const {
    std::vector<int> nesting;
    const auto add = [&](int digit) {
      const int position = PositionOf(digit);
      if (position < std::ssize(digits_) &&
          !absl::c_linear_search(nesting, position)) {
        nesting.push_back(position);
      }
    };
    for (const int digit : step.threaded) {
      add(InStoredDigits(step, side, digit).digit);
    }
    for (const int digit : digits_) add(digit);
    return nesting;
  }

  static std::vector<int> WithOutermost(std::vector<int> nesting,
                                        const std::vector<int>& other) {
    if (other.empty()) return nesting;
    std::erase(nesting, other.front());
    nesting.push_back(other.front());
    return nesting;
  }

  // Gives each level the least stride that has its residue, or for a negative
  // residue the least at all. It gives up once it is worse than `rival`.
  Trial Evaluate(const std::vector<int>& nesting,
                 const std::vector<int>& residues, const Trial& rival,
                 int64_t period = 0) const {
    Trial trial = {.cells = 1,
                   .period = period,
                   .strides = std::vector<int64_t>(digits_.size())};
    for (size_t level = 0; level < nesting.size(); ++level) {
      int64_t stride = trial.cells;
      if (residues[level] >= 0)
        stride += (residues[level] - stride) & (slots_ - 1);
      trial.strides[nesting[level]] = stride;
      trial.cells +=
          stride * (kernel_.digits[digits_[nesting[level]]].size - 1);
    }
    if (period != 0) trial.cells = RoundUp(trial.cells, slots_);
    if (trial.cells > most_cells_) return trial;
    const int64_t* sample = samples_.data();
    const auto phases = static_cast<double>(phase_sizes_.size());
    // Each phase takes at least one.
    int cycles = static_cast<int>(phase_sizes_.size());
    for (const int lanes : phase_sizes_) {
      std::array<uint8_t, kMostBanks> load = {};
      uint8_t most = 0;
      for (int lane = 0; lane < lanes; ++lane) {
        int64_t cell = 0;
        for (const int64_t stride : trial.strides) cell += stride * *sample++;
        if (period != 0) cell ^= cell / period;
        most = std::max(most, ++load[cell & (slots_ - 1)]);
      }
      cycles += most - 1;
      if (cycles / phases > rival.conflicts) return trial;
    }
    trial.conflicts = cycles / phases;
    return trial;
  }

  // Improves one level's residue at a time, outermost first.
  Trial Descend(const std::vector<int>& nesting) const {
    std::vector<int> residues(nesting.size(), -1);
    Trial best = Evaluate(nesting, residues, {});
    for (bool improved = true; improved && best.conflicts > 1;) {
      improved = false;
      for (size_t level = nesting.size(); level-- > 1;) {
        std::vector<int> changed = residues;
        for (changed[level] = -1; changed[level] < slots_; ++changed[level]) {
          Trial trial = Evaluate(nesting, changed, best);
          if (trial < best) {
            best = std::move(trial);
            residues[level] = changed[level];
            improved = true;
          }
        }
      }
    }
    return best;
  }

  const Kernel& kernel_;
  int64_t most_cells_;
  // The cells that span all banks, and the lanes that one cycle serves.
  int slots_;
  int phase_lanes_;
  Digits digits_;
  // For each sampled lane, its value of each of `digits_`.
  std::vector<int64_t> samples_;
  std::vector<int> phase_sizes_;
  Trial best_;
};

std::vector<ExchangeLayout> LayOutExchanges(const Kernel& kernel,
                                            int64_t most_cells,
                                            const Target& target) {
  std::vector<ExchangeLayout> layouts;
  const int count = static_cast<int>(kernel.steps.size()) - 1;
  for (int first = 0, last = 0; first < count; first = ++last) {
    while (last + 1 < count && !kernel.steps[last + 1].regroups()) ++last;
    const Search together(kernel, first, last, most_cells, target);
    std::vector<ExchangeLayout> run(last - first + 1, together.layout());
    for (ExchangeLayout& layout : std::span(run).subspan(1)) {
      layout.in_place = true;
    }
    if (last > first && together.conflicts() > 1 + kBarrierWorth) {
      std::vector<ExchangeLayout> apart;
      double conflicts = 0;
      for (int exchange = first; exchange <= last; ++exchange) {
        const Search alone(kernel, exchange, exchange, most_cells, target);
        apart.push_back(alone.layout());
        conflicts += alone.conflicts() / static_cast<double>(run.size());
      }
      if (conflicts + kBarrierWorth < together.conflicts()) run = apart;
    }
    layouts.insert(layouts.end(), run.begin(), run.end());
  }
  return layouts;
}

}  // namespace

LdsLayout LayOutLds(const Kernel& kernel, int64_t most_bytes,
                    const Target& target) {
  const int64_t side_bytes = SideBytes(kernel);
  const int64_t room = (most_bytes - side_bytes) / kernel.element_bytes() *
                       kernel.element_bytes();
  LdsLayout layout = {
      LayOutExchanges(kernel, room / kernel.cell_bytes(), target)};
  for (const ExchangeLayout& exchange : layout.exchanges) {
    layout.tile_bytes = std::max<int>(
        layout.tile_bytes,
        RoundUp(exchange.cells * kernel.cell_bytes(), kernel.element_bytes()));
  }
  layout.bytes = layout.tile_bytes + static_cast<int>(side_bytes);
  assert(layout.bytes <= most_bytes);
  return layout;
}

}  // namespace morpho::plan
