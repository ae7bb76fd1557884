module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.generate.generator;

import morpho.codegen.generate.butterfly;
import morpho.codegen.generate.exchange;
import morpho.codegen.generate.global_memory;
import morpho.codegen.generate.products;
import morpho.codegen.generate.tables;
import morpho.codegen.generate.tile;
import morpho.codegen.generate.untangle;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;

namespace morpho::codegen {
namespace {

class Generator {
 public:
  Generator(const plan::Kernel& kernel, const plan::Target& target)
      : kernel_(kernel), tile_(kernel), exchanger_(tile_, target) {}

  Program Run() && {
    std::vector<Round> rounds;
    for (int index = 0; index < std::ssize(kernel_.steps); ++index) {
      step_ = &kernel_.steps[index];
      if (!kernel_.keeps_factors) tile_.tables().Forget();
      std::vector<Round> next = tile_.RoundsOf(*step_);
      for (Round& round : next) FindSources(round);
      if (index == 0) {
        LoadRounds(tile_, next);
      } else {
        exchanger_.Exchange(index - 1, rounds, next);
      }
      rounds = std::move(next);
      for (Round& round : rounds) {
        for (Element& element : round.elements) element.exists = round.active;
        for (const plan::Stage& stage : step_->stages) {
          std::visit([&](const auto& each) { Run(each, round); }, stage);
        }
      }
    }
    StoreRounds(tile_, rounds);

    Program program = std::move(tile_.builder()).Finish();
    program.threads = kernel_.threads;
    program.lds_bytes = exchanger_.lds_bytes();
    program.occupancy = kernel_.occupancy;
    program.callbacks = {kernel_.accesses.input.callback,
                         kernel_.accesses.output.callback};
    return program;
  }

 private:
  // Works out the digits under which the step's elements were stored.
  void FindSources(Round& round) {
    for (size_t index = step_->stages.size(); index-- > 0;) {
      const plan::Stage& stage = step_->stages[index];
      if (const auto* untangle = std::get_if<plan::Untangle>(&stage)) {
        if (!untangle->joined || !untangle->backward)
          Prepare(tile_, *untangle, round);
      } else if (const auto* expand = std::get_if<plan::Expand>(&stage)) {
        Regroup(*expand, /*sign=*/1, round);
      }
    }
  }

  // Gives each element its value of the whole digit of an Expand or a Collapse.
  // For Rader's algorithm, the round gains element zero.
  template <typename Stage>
  void Regroup(const Stage& stage, int sign, Round& round) {
    const int64_t size = tile_.SizeOf(stage.digit);
    for (Element& element : round.elements) {
      Index index = element.at[stage.parts] - stage.first;
      if (stage.period != 0)
        index = tile_.indexer().Remainder(index + stage.period, stage.period);
      element.at.digits[stage.digit] =
          stage.rader ? tile_.tables().Power(size, sign, index, round.active)
                      : index;
      element.exists = tile_.builder().And(element.exists,
                                           tile_.indexer().Within(index, size));
    }
    if (!stage.rader) return;
    Element zero = {.at = round.elements.front().at,
                    .exists = Leads(stage.parts, round)};
    zero.at.digits[stage.digit] = 0;
    round.elements.push_back(std::move(zero));
  }

  // Whether `round` is the one of its convolution that has index zero.
  Value Leads(const plan::Form& convolution, const Round& round) {
    return tile_.builder().And(
        round.active,
        tile_.indexer().Less(round.elements.front().at[convolution], 1));
  }

  // Where element zero of the convolution of `round` waits.
  Address WaitingPlace(const plan::Form& convolution, const Round& round) {
    plan::Digits others = step_->threaded;
    absl::c_sort(others);
    Index index;
    for (const int digit : others) {
      if (std::ranges::count(convolution, digit, &plan::Term::digit) == 0) {
        index = index * tile_.SizeOf(digit) +
                round.elements.front().at.digits[digit];
      }
    }
    return exchanger_.SideAddress(index);
  }

  Complex LoadWaiting(const plan::Form& convolution, const Round& round) {
    Builder& builder = tile_.builder();
    const auto [real, imaginary] = builder.Load(
        builder.real(), kernel_.precision, 2, WaitingPlace(convolution, round),
        Leads(convolution, round));
    return {real, imaginary};
  }

  void StoreWaiting(const plan::Form& convolution, const Round& round,
                    Complex value) {
    tile_.builder().Store(kernel_.precision, WaitingPlace(convolution, round),
                          Leads(convolution, round), value.real,
                          value.imaginary);
  }

  void Run(const plan::Expand& expand, Round& round) {
    if (!expand.rader) return;
    StoreWaiting(expand.parts, round, round.elements.back().value);
    round.elements.pop_back();
  }

  void Run(const plan::Filter& filter, Round& round) {
    Complex& leader = round.elements.front().value;
    const Complex sum = leader;
    for (Element& element : round.elements) Apply(tile_, filter, element);
    if (!filter.rader) return;
    // Output zero is the sum of all inputs, and input zero joins every output.
    const Complex zero = LoadWaiting(filter.frequency, round);
    StoreWaiting(filter.frequency, round, Add(tile_.builder(), zero, sum));
    leader = Add(tile_.builder(), leader, zero);
  }

  void Run(const plan::Collapse& collapse, Round& round) {
    Regroup(collapse, /*sign=*/-1, round);
    if (collapse.rader) {
      round.elements.back().value = LoadWaiting(collapse.parts, round);
    }
  }

  void Run(const plan::Butterfly& butterfly, Round& round) {
    const int64_t radix = tile_.SizeOf(butterfly.digit);
    const int64_t stride = kernel_.Count(plan::Digits(
        step_->held.begin(), absl::c_find(step_->held, butterfly.digit)));
    for (int64_t first = 0; first < std::ssize(round.elements); ++first) {
      if (first / stride % radix != 0) continue;
      std::vector<Complex> values(radix);
      for (int64_t index = 0; index < radix; ++index) {
        values[index] = round.elements[first + index * stride].value;
      }
      values =
          Butterfly(tile_.builder(), std::move(values), butterfly.backward);
      for (int64_t index = 0; index < radix; ++index) {
        round.elements[first + index * stride].value = values[index];
      }
    }
  }

  void Run(const plan::Twiddle& twiddle, Round& round) {
    const bool held = absl::c_linear_search(step_->held, twiddle.digit);
    for (Element& element : round.elements)
      Apply(tile_, twiddle, held, element);
  }

  void Run(const plan::Untangle& untangle, Round& round) {
    Apply(tile_, untangle, round);
  }

  template <typename Product>
  void Run(const Product& product, Round& round) {
    for (Element& element : round.elements) Apply(tile_, product, element);
  }

  const plan::Kernel& kernel_;
  Tile tile_;
  Exchanger exchanger_;
  const plan::Step* step_ = nullptr;
};

}  // namespace

Program Generate(const plan::Kernel& kernel, const plan::Target& target) {
  Program program = Generator(kernel, target).Run();
  if (program.callbacks.input == plan::Callback::kPointer ||
      program.callbacks.output == plan::Callback::kPointer) {
    program.callee_registers = target.callee_registers;
    program.callee_accumulators = target.callee_accumulators;
  }
  return program;
}

}  // namespace morpho::codegen
