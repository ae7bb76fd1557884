module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

module morpho.plan.kernel.verifier;

import morpho.plan.kernel.listing;

namespace morpho::plan {
namespace {

using DigitSet = std::set<int>;

template <typename... Words>
absl::Status Broken(const Words&... words) {
  return absl::InternalError(absl::StrCat("kernel: ", words...));
}

bool Contains(const DigitSet& all, const Digits& some) {
  return absl::c_all_of(some, [&](int digit) { return all.contains(digit); });
}

// False unless `tile` has all of `removed`.
bool Replace(DigitSet& tile, const Digits& removed, const Digits& added) {
  const bool had = Contains(tile, removed);
  for (const int digit : removed) tile.erase(digit);
  tile.insert(added.begin(), added.end());
  return had;
}

bool AreDigits(const Kernel& kernel, const Digits& digits) {
  return absl::c_all_of(digits, [&](int digit) {
    return digit >= 0 && digit < std::ssize(kernel.digits) &&
           kernel.digits[digit].size > 0;
  });
}

// The digits that a thread works out from its line's number.
DigitSet LineDigits(const Kernel& kernel) {
  DigitSet digits(kernel.loops.begin(), kernel.loops.end());
  if (kernel.pairing) Replace(digits, {}, DigitsOf(kernel.pairing->line));
  return digits;
}

// Takes `tile` through `step`.
absl::Status VerifyStep(const Kernel& kernel, const Step& step,
                        DigitSet& tile) {
  Digits taken = step.threaded;
  taken.insert(taken.end(), step.held.begin(), step.held.end());
  if (!AreDigits(kernel, taken)) return Broken("a step takes what is no digit");
  DigitSet known = LineDigits(kernel);
  known.insert(tile.begin(), tile.end());
  DigitSet opened = tile;
  for (const Stage& stage : step.stages) {
    bool fits = true;
    if (const Regrouping* expand = RegroupingOf(stage, Side::kInput)) {
      fits = Replace(tile, {expand->digit}, DigitsOf(expand->parts));
      opened = tile;
    } else if (const Regrouping* collapse =
                   RegroupingOf(stage, Side::kOutput)) {
      fits = Replace(tile, DigitsOf(collapse->parts), {collapse->digit});
    } else if (const auto* untangle = As<Untangle>(stage)) {
      fits = Replace(tile, {untangle->from()}, {untangle->to()});
      if (opened.contains(untangle->from()))
        Replace(opened, {untangle->from()}, {untangle->pair});
      if (kernel.pairing) opened.erase(kernel.pairing->side);
    } else if (const auto* butterfly = As<Butterfly>(stage)) {
      fits = absl::c_linear_search(step.held, butterfly->digit);
    }
    known.insert(tile.begin(), tile.end());
    for (const Form& form : FormulaOf(stage).forms)
      fits &= Contains(known, DigitsOf(form));
    if (!fits)
      return Broken("'", ToString(stage),
                    "' needs a digit that its thread does not have");
  }
  if (taken.size() != opened.size() ||
      DigitSet(taken.begin(), taken.end()) != opened)
    return Broken("a step does not take each digit of its tile once");
  if (DigitSet(step.stored.begin(), step.stored.end()) != tile)
    return Broken("a step does not store the digits that it leaves");
  return absl::OkStatus();
}

absl::Status VerifyExchange(const Kernel& kernel, const Step& step,
                            const ExchangeLayout& layout) {
  Form cell = layout.cell;
  std::ranges::sort(cell, {}, &Term::weight);
  int64_t cells = 1;
  for (const Term& term : cell) {
    if (!absl::c_linear_search(step.stored, term.digit) || term.weight < cells)
      return Broken("elements share a cell of ", ToString(layout.cell));
    cells += term.weight * (kernel.digits[term.digit].size - 1);
  }
  if (kernel.Count(DigitsOf(cell)) != kernel.Count(step.stored))
    return Broken("the cell ", ToString(layout.cell),
                  " lacks a digit of the tile");
  if (cells > layout.cells ||
      layout.cells * kernel.cell_bytes() > kernel.lds.tile_bytes)
    return Broken("an exchange runs past the tile's LDS");
  return absl::OkStatus();
}

// `tile` is what is loaded or stored.
absl::Status VerifyAccess(const Kernel& kernel, Side side,
                          const DigitSet& tile) {
  const Access& access = kernel.accesses[side];
  DigitSet known = LineDigits(kernel);
  known.insert(tile.begin(), tile.end());
  Digits used = access.digits;
  const auto use = [&](const Form& form) {
    absl::c_copy(DigitsOf(form), std::back_inserter(used));
  };
  for (const Guard& guard : access.guards) use(guard.index);
  for (const EdgeAxis& axis : access.edge_axes) use(axis.index + axis.block);
  for (const ProductStage& product : access.products)
    absl::c_for_each(FormulaOf(product).forms, use);
  if (!Contains(known, used) ||
      !absl::c_includes(DigitSet(access.digits.begin(), access.digits.end()),
                        tile))
    return Broken("the ", NameOf(side),
                  " is not addressed by the digits of its tile");
  return absl::OkStatus();
}

}  // namespace

absl::Status Verify(const Kernel& kernel, const Target& target) {
  if (kernel.threads % target.wave_size != 0 ||
      kernel.threads > target.max_threads ||
      kernel.lds.bytes > target.group_lds_bytes)
    return Broken("a workgroup of ", kernel.threads, " threads and ",
                  kernel.lds.bytes, " bytes of LDS does not suit ",
                  target.name);
  if (kernel.lds.exchanges.size() + 1 != kernel.steps.size())
    return Broken("there is not one exchange between each two steps");
  const DigitSet lines = LineDigits(kernel);
  DigitSet tile;
  for (const int digit : kernel.accesses.input.digits) {
    if (!lines.contains(digit)) tile.insert(digit);
  }
  MORPHO_RETURN_IF_ERROR(VerifyAccess(kernel, Side::kInput, tile));
  for (size_t index = 0; index < kernel.steps.size(); ++index) {
    MORPHO_RETURN_IF_ERROR(VerifyStep(kernel, kernel.steps[index], tile));
    if (index < kernel.lds.exchanges.size())
      MORPHO_RETURN_IF_ERROR(VerifyExchange(kernel, kernel.steps[index],
                                            kernel.lds.exchanges[index]));
  }
  if (kernel.lds.tile_bytes + SideBytes(kernel) > kernel.lds.bytes)
    return Broken("the tile runs past the LDS");
  return VerifyAccess(kernel, Side::kOutput, tile);
}

}  // namespace morpho::plan
