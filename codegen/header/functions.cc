module;

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.header.functions;

import morpho.codegen.generate.butterfly;
import morpho.codegen.generate.steps;
import morpho.codegen.generate.tile;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.forwarding;
import morpho.codegen.ir.index;
import morpho.codegen.ir.pairing;
import morpho.codegen.ir.prefetching;

namespace morpho::codegen {
namespace {

using plan::Side;

// The elements of one side that a thread has.
using Deal = std::vector<Port>;

// One function while it is being generated.
class Writer {
 public:
  Writer(const HeaderRequest& request, const plan::Kernel& forward)
      : request_(request),
        forward_(forward),
        builder_(request.precision),
        indexer_(builder_) {
    builder_.WithoutEffects([&] { FindSlots(); });
  }

  int elements() const {
    return static_cast<int>(
        std::max(slots_.input.size(), slots_.output.size()));
  }
  int detours() const { return detours_; }

  Program Indices(Side side) {
    const Value none = builder_.Integer(Type::kUint32, kNoElement);
    for (int slot = 0; slot < elements(); ++slot) {
      Value index = none;
      if (slot < std::ssize(slots_[side])) {
        const Port& port = slots_[side][slot];
        index = builder_.Select(Holds(port),
                                indexer_.Compute(IndexOf(port, side)), none);
      }
      builder_.Store(plan::Scalar::kSingle,
                     {kOutput, kNoValue, kNoValue, slot * int64_t{4}},
                     builder_.Boolean(true), index);
    }
    return Finish();
  }

  // Backward is forward between conjugations.
  Program Transform(const plan::Kernel& kernel, Side from) {
    const Side to = from == Side::kInput ? Side::kOutput : Side::kInput;
    const auto turned = [&](Complex value) {
      return from == Side::kInput ? value : Conjugate(builder_, value);
    };
    Deal& given = slots_[from];
    for (int slot = 0; slot < std::ssize(given); ++slot) {
      const auto [real, imaginary] =
          builder_.Load(builder_.real(), request_.precision, 2,
                        AddressOf(kInput, slot), builder_.Boolean(true));
      given[slot].value = turned({real, IsReal(from) ? Zero() : imaginary});
    }
    const Deal results = Embed(kernel, {.part = 1}, builder_, indexer_,
                               [&](std::span<Port> ports) {
                                 Move(given, ports, from);
                                 ClearAbsent(ports);
                                 // An earlier call may still be reading.
                                 if (kernel.lds.bytes > 0) builder_.Barrier();
                               });
    lds_bytes_ = std::max<int64_t>(lds_bytes_, kernel.lds.bytes);
    Move(results, slots_[to], to);
    slots_[to].resize(elements(), {.value = {Zero(), Zero()}});
    for (int slot = 0; slot < elements(); ++slot) {
      const auto [real, imaginary] = turned(slots_[to][slot].value);
      builder_.Store(request_.precision, AddressOf(kOutput, slot),
                     builder_.Boolean(true), real,
                     IsReal(to) ? Zero() : imaginary);
    }
    Program program = Finish();
    if (program.threads == 1) program = Forwarded(std::move(program));
    if (kernel.packed) program = Paired(std::move(program));
    return Prefetched(std::move(program), kPrefetchedRegisters);
  }

 private:
  Value Zero() { return builder_.Real(0); }
  bool IsReal(Side side) const { return request_.real && side == Side::kInput; }
  Value Holds(const Port& port) {
    return builder_.And(port.active, port.exists);
  }
  bool IsEmpty(const Port& port) {
    return builder_.IntegerOf(Holds(port)) == 0;
  }

  Address AddressOf(Space space, int64_t slot) const {
    return {.space = space,
            .constant = slot * 2 * plan::Bytes(request_.precision)};
  }

  // A port has the index of the last axis first.
  Index IndexOf(const Port& port, Side side) const {
    Index index;
    auto along = port.indices.rend() - std::ssize(request_.lengths);
    for (const int64_t extent : request_.ShapeOf(side))
      index = index * extent + *along++;
    return index;
  }

  // The slots are the ports of the forward kernel, by rising index.
  void FindSlots() {
    slots_.output =
        Embed(forward_, {}, builder_, indexer_, [&](std::span<Port> ports) {
          for (Port& port : ports) port.value = {Zero(), Zero()};
          slots_.input.assign(ports.begin(), ports.end());
        });
    for (const Side side : plan::kSides) {
      std::erase_if(slots_[side],
                    [&](const Port& port) { return IsEmpty(port); });
      std::ranges::stable_sort(slots_[side], {}, [&](const Port& port) {
        return IndexOf(port, side).constant();
      });
    }
    if (!request_.natural) return;
    slots_.output = slots_.input;
    for (Port& port : slots_.output)
      port.exists = builder_.And(
          port.exists, indexer_.Less(port.indices.front(),
                                     request_.ShapeOf(Side::kOutput).back()));
  }

  // Padding must be zero, whatever the caller has in that slot.
  void ClearAbsent(std::span<Port> ports) {
    for (Port& port : ports) {
      if (builder_.Implies(port.active, port.exists)) continue;
      for (Value* part : {&port.value.real, &port.value.imaginary})
        *part = builder_.Select(port.exists, *part, Zero());
    }
  }

  // Gives each of `wanted` its element from `held`, in the same thread if all
  // are provably there.
  void Move(const Deal& held, std::span<Port> wanted, Side side) {
    for (Port& port : wanted) {
      port.value = {Zero(), Zero()};
      if (IsEmpty(port)) continue;
      const auto same = absl::c_find_if(held, [&](const Port& other) {
        return indexer_.AreEqual(IndexOf(port, side), IndexOf(other, side)) &&
               builder_.Implies(Holds(port), Holds(other));
      });
      if (same == held.end()) return MoveThroughLds(held, wanted, side);
      port.value = same->value;
    }
  }

  void MoveThroughLds(const Deal& held, std::span<Port> wanted, Side side) {
    ++detours_;
    const int width = IsReal(side) || forward_.split_exchange ? 1 : 2;
    const int64_t cell_bytes = width * plan::Bytes(request_.precision);
    lds_bytes_ = std::max(lds_bytes_,
                          cell_bytes * plan::Product(request_.ShapeOf(side)));
    const auto address = [&](const Port& port) {
      return indexer_.AddressOf(kLds, IndexOf(port, side) * cell_bytes);
    };
    for (const auto part : {&Complex::real, &Complex::imaginary}) {
      builder_.Barrier();
      for (const Port& port : held)
        builder_.Store(request_.precision, address(port), Holds(port),
                       port.value.*part,
                       width == 2 ? port.value.imaginary : kNoValue);
      builder_.Barrier();
      for (Port& port : wanted) {
        const auto [first, second] =
            builder_.Load(builder_.real(), request_.precision, width,
                          address(port), Holds(port));
        port.value.imaginary = width == 2 ? second : Zero();
        port.value.*part = first;
      }
      if (width == 2 || IsReal(side)) return;
    }
  }

  Program Finish() {
    Program program = std::move(builder_).Finish();
    program.threads = forward_.threads;
    program.lds_bytes = static_cast<int>(lds_bytes_);
    return program;
  }

  const HeaderRequest& request_;
  const plan::Kernel& forward_;
  Builder builder_;
  Indexer indexer_;
  // Of the signal, and of the spectrum.
  plan::PerSide<Deal> slots_;
  int64_t lds_bytes_ = 0;
  int detours_ = 0;
};

}  // namespace

HeaderFunctions GenerateFunctions(const HeaderRequest& request,
                                  const plan::Kernel& forward,
                                  const plan::Kernel& inverse) {
  Writer there(request, forward);
  Writer back(request, forward);
  return {.elements = there.elements(),
          .indices = {Writer(request, forward).Indices(Side::kInput),
                      Writer(request, forward).Indices(Side::kOutput)},
          .forward = there.Transform(forward, Side::kInput),
          .inverse = back.Transform(inverse, Side::kOutput),
          .detours = there.detours() + back.detours()};
}

}  // namespace morpho::codegen
