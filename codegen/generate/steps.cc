module;

#include <cstdint>
#include <iterator>
#include <ranges>
#include <utility>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"

module morpho.codegen.generate.steps;

import morpho.codegen.generate.butterfly;
import morpho.codegen.generate.exchange;
import morpho.codegen.generate.global_memory;
import morpho.codegen.generate.products;
import morpho.codegen.generate.rader;
import morpho.codegen.generate.untangle;

namespace morpho::codegen {
namespace {
// Gives each element its value of the whole digit of `stage`. Those past the
// digit's own size are left in place unless `confines`.
void Regroup(Tile& tile, const plan::Regrouping& stage, bool confines,
             Round& round) {
  Indexer& indexer = tile.indexer();
  for (Element& element : round.elements) {
    Index index = element.at[stage.parts] - stage.first;
    if (stage.period != 0)
      index = indexer.Remainder(index + stage.period, stage.period);
    element.at.digits[stage.digit] = index;
    element.exists = tile.builder().And(
        element.exists, indexer.Within(index, tile.SizeOf(stage.digit)));
    if (const auto& own = tile.kernel().digits[stage.digit].own_size;
        own && confines)
      element.exists = tile.builder().And(
          element.exists, indexer.Less(index, tile.OwnSize(*own)));
  }
}

// Works out the digits under which the step's elements were stored.
void FindSources(Tile& tile, Round& round) {
  for (const plan::Stage& stage : std::views::reverse(tile.step().stages)) {
    if (const auto* untangle = plan::As<plan::Untangle>(stage)) {
      if (!untangle->joined || !untangle->backward)
        Prepare(tile, *untangle, round);
    } else if (const auto* expand = plan::As<plan::Expand>(stage)) {
      Regroup(tile, *expand, /*confines=*/true, round);
    } else if (const auto* gather = plan::As<plan::RaderGather>(stage)) {
      Permute(tile, *gather, /*sign=*/1, round);
    }
  }
}

// FindSources() has done all of it.
void Apply(Tile&, const plan::Expand&, Round&) {}

void Apply(Tile& tile, const plan::Collapse& collapse, Round& round) {
  // What goes to LDS past a member's length is never read.
  Regroup(tile, collapse, &tile.step() == &tile.kernel().steps.back(), round);
}

void Apply(Tile& tile, const plan::ProductStage& product, Round& round) {
  for (Element& element : round.elements)
    codegen::Apply(tile, product, element);
}

// The roots of `twiddle` at `at`, for the powers of two of its digit.
std::vector<Complex> PowersOf(Tile& tile, const plan::Twiddle& twiddle,
                              const Position& at) {
  std::vector<Complex> powers;
  const int64_t radix = tile.SizeOf(twiddle.digit);
  for (int64_t power = 1; power < radix; power *= 2)
    powers.push_back(tile.tables().RootPower(twiddle.modulus, radix,
                                             at[twiddle.rest], power,
                                             tile.builder().Boolean(true)));
  return powers;
}

// `twiddle`, unless it is null, comes first.
void Apply(Tile& tile, const plan::Butterfly& butterfly, Round& round,
           const plan::Twiddle* twiddle = nullptr) {
  const int64_t radix = tile.SizeOf(butterfly.digit);

  const int64_t stride =
      tile.kernel().StrideIn(tile.step().held, butterfly.digit);
  for (int64_t first = 0; first < std::ssize(round.elements); ++first) {
    if (first / stride % radix != 0) continue;
    std::vector<Complex> values(radix);
    for (int64_t index = 0; index < radix; ++index)
      values[index] = round.elements[first + index * stride].value;
    values =
        twiddle == nullptr
            ? Butterfly(tile.builder(), std::move(values), butterfly.backward)
            : TwiddledButterfly(
                  tile.builder(), values,
                  PowersOf(tile, *twiddle, round.elements[first].at));
    for (int64_t index = 0; index < radix; ++index)
      round.elements[first + index * stride].value = values[index];
  }
}

void ApplyStages(Tile& tile, Round& round) {
  const std::vector<plan::Stage>& stages = tile.step().stages;
  for (auto stage = stages.begin(); stage != stages.end(); ++stage) {
    const auto* twiddle = plan::As<plan::Twiddle>(*stage);
    if (twiddle != nullptr && twiddle->fuses) {
      Apply(tile, std::get<plan::Butterfly>(*++stage), round, twiddle);
    } else {
      std::visit([&](const auto& each) { Apply(tile, each, round); }, *stage);
    }
  }
}

}  // namespace

std::vector<Round> GenerateSteps(
    Tile& tile, absl::FunctionRef<void(std::vector<Round>&)> load) {
  const plan::Kernel& kernel = tile.kernel();
  std::vector<Round> rounds;
  for (int index = 0; index < std::ssize(kernel.steps); ++index) {
    std::vector<Round> next = tile.Begin(kernel.steps[index]);
    for (Round& round : next) FindSources(tile, round);
    if (index == 0) {
      load(next);
    } else {
      Exchange(tile, index - 1, rounds, next);
    }
    rounds = std::move(next);
    for (Round& round : rounds) {
      for (Element& element : round.elements)
        element.exists = tile.builder().Boolean(true);
      ApplyStages(tile, round);
    }
  }
  return rounds;
}

std::vector<Port> Embed(const plan::Kernel& kernel, Embedding embedding,
                        Builder& builder, Indexer& indexer, Supplier supply) {
  Tile tile(kernel, builder, indexer, {}, embedding);
  std::vector<Round> last = GenerateSteps(tile, [&](std::vector<Round>& first) {
    SupplyRounds(tile, first, supply);
  });
  return YieldRounds(tile, last);
}

}  // namespace morpho::codegen
