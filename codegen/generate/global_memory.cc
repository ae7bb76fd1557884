module;

#include <array>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"

module morpho.codegen.generate.global_memory;

import morpho.codegen.generate.butterfly;
import morpho.codegen.generate.edges;
import morpho.codegen.generate.offset;
import morpho.codegen.generate.products;
import morpho.codegen.ir;
import morpho.codegen.ir.builder;
import morpho.codegen.ir.index;
import morpho.plan.kernel;

namespace morpho::codegen {
namespace {

using plan::Format;
using plan::Side;

// Where one part of an element is, and whether it is there at all.
struct Location {
  Address address;
  Value exists;
};

// The real part, and the imaginary one.
using Locations = std::array<Location, 2>;

// Whether `element` is in memory as its conjugate.
Value IsConjugated(Tile& tile, const plan::HermitianHalf& hermitian_half,
                   const Element& element) {
  return tile.indexer().Less(hermitian_half.length / 2,
                             element.at[hermitian_half.index]);
}

// Turns `element` into what memory holds, or back.
void ConjugateIfMirrored(Tile& tile, const plan::Access& access,
                         Element& element) {
  if (!access.hermitian_half) return;
  Builder& builder = tile.builder();
  Value& imaginary = element.value.imaginary;
  imaginary =
      builder.Select(IsConjugated(tile, *access.hermitian_half, element),
                     builder.Negate(imaginary), imaginary);
}

// Whether an axis with an edge of `access` gives the offset that `digit` stands
// for.
bool IsBehindEdge(const plan::Access& access, int digit) {
  return absl::c_any_of(access.edge_axes, [&](const plan::EdgeAxis& axis) {
    return plan::Has(axis.index, digit) || plan::Has(axis.block, digit);
  });
}

// The offset of `element`, and whether it exists, but for the axes with an
// edge.
std::pair<Offset, Value> PlainOffset(Tile& tile, Side side, const Round& round,
                                     const Element& element) {
  Builder& builder = tile.builder();
  Indexer& indexer = tile.indexer();
  const plan::Kernel& kernel = tile.kernel();
  const bool input = side == Side::kInput;
  const plan::Access& access = kernel.accesses[side];
  const int bytes = plan::Bytes(access.encoding.scalar);
  Offset offset(access.strides);
  const auto add = [&](const Index& count, int digit) {
    offset.Add(tile, kernel.digits[digit].dimension, count,
               kernel.digits[digit].strides[side] * bytes);
  };

  Value exists = builder.And(element.exists, element.at.line_exists);
  // A callback must not see an idle thread's load.
  if (!input || access.callback != plan::Callback::kNone)
    exists = builder.And(round.active, exists);
  if (!tile.embedded()) {
    offset.Add(tile.Origin(side));
    offset.Add(access.packed
                   ? element.at.item * (access.distance * bytes)
                   : indexer.Scale(element.at.item, tile.Distance(side)));
  }
  for (const int digit : access.digits) {
    if (digit == plan::kLinesDigit || IsBehindEdge(access, digit)) continue;
    add(element.at.digits[digit], digit);
  }
  if (const std::optional<plan::HermitianHalf>& hermitian_half =
          access.hermitian_half) {
    const int lowest = hermitian_half->index.front().digit;
    const Index index = element.at[hermitian_half->index];
    const Index place =
        indexer.Select(IsConjugated(tile, *hermitian_half, element),
                       Index(hermitian_half->length) - index, index);
    add(place - index, lowest);
    if (!input) {
      // Where the lowest digit is zero, the tile has the conjugates too.
      exists = builder.And(
          exists, builder.Or(indexer.Less(index * 2, hermitian_half->length),
                             indexer.Less(0, element.at.digits[lowest])));
    }
  }
  for (const plan::Guard& guard : access.guards) {
    exists = builder.And(exists,
                         indexer.Less(element.at[guard.index], guard.extent));
    if (guard.own_extent)
      exists =
          builder.And(exists, indexer.Less(element.at[guard.index],
                                           tile.OwnSize(*guard.own_extent)));
  }
  if (kernel.pairing && !input) {
    // A line that is its own mirror image is in the tile twice.
    exists = builder.And(
        exists,
        builder.Or(indexer.Less(element.at.digits[kernel.pairing->side], 1),
                   tile.HasTwoLines(element.at)));
  }
  return {offset, exists};
}

// The offsets of the two parts of `element`, and whether each exists.
std::array<std::pair<Offset, Value>, 2> OffsetsOf(Tile& tile, Side side,
                                                  const Round& round,
                                                  const Element& element) {
  const plan::Access& access = tile.kernel().accesses[side];
  const int scalar_bytes = plan::Bytes(access.encoding.scalar);
  const std::pair<Offset, Value> plain =
      PlainOffset(tile, side, round, element);
  std::array<std::pair<Offset, Value>, 2> parts = {plain, plain};
  bool pairs = false;
  for (const plan::EdgeAxis& axis : access.edge_axes) {
    const std::array<EdgePosition, 2> positions =
        PositionsOf(tile, side, axis, element.at);
    pairs |= axis.edge.pairs;
    for (const int part : {0, 1}) {
      auto& [offset, exists] = parts[part];
      offset.Add(tile, axis.dimension, positions[part].place,
                 axis.stride * scalar_bytes);
      exists = tile.builder().And(exists, positions[part].exists);
    }
  }
  const int64_t imaginary_bytes =
      access.encoding.imaginary_offset * scalar_bytes;
  if (!pairs && access.encoding.real_pair) {
    parts[1].first.Add(tile, /*dimension=*/0, 1, imaginary_bytes);
  } else if (!pairs && access.encoding.format != Format::kPlanar) {
    parts[1].first.Add(imaginary_bytes);
  }
  return parts;
}

Locations Locate(Tile& tile, Side side, const Round& round,
                 const Element& element) {
  const plan::Access& access = tile.kernel().accesses[side];
  const bool planar = access.encoding.format == Format::kPlanar;
  const auto parts = OffsetsOf(tile, side, round, element);
  Locations locations;
  for (const int part : {0, 1}) {
    locations[part] = {
        tile.indexer().AddressOf(
            static_cast<int16_t>((side == Side::kInput ? kInput : kOutput) +
                                 (planar ? part : 0)),
            parts[part].first.Sum(tile)),
        parts[part].second};
    locations[part].address.streaming = access.streaming;
  }
  return locations;
}

// Appends the one or two ports of `element`.
void AddPorts(Tile& tile, Side side, const Round& round, const Element& element,
              std::vector<Port>& ports) {
  const plan::Encoding& encoding = tile.kernel().accesses[side].encoding;
  const auto parts = OffsetsOf(tile, side, round, element);
  // Untangling computes some elements twice, and stores them once.
  Element computed = element;
  if (tile.step().Find<plan::Untangle>() != nullptr)
    computed.exists = tile.builder().Boolean(true);
  const auto sound = OffsetsOf(tile, side, round, computed);
  const Value zero = tile.builder().Real(0);
  const bool real = encoding.real_pair || encoding.format == Format::kReal;
  for (int part = 0; part < (encoding.real_pair ? 2 : 1); ++part) {
    ports.push_back({element.at.digits[plan::kLinesDigit],
                     parts[part].first.steps(), round.active,
                     parts[part].second, sound[part].second, encoding.real_pair,
                     real ? Complex{part == 0 ? element.value.real
                                              : element.value.imaginary,
                                    zero}
                          : element.value,
                     element.at.item});
  }
}

Complex Load(Builder& builder, const plan::Access& access,
             const Locations& locations) {
  const auto load = [&](int width, const Location& location) {
    return builder.Load(builder.real(), access.encoding.scalar, width,
                        location.address, location.exists);
  };
  if (access.paired) {
    const auto [real, imaginary] = load(2, locations[0]);
    return {real, imaginary};
  }
  return {load(1, locations[0]).first, access.encoding.format == Format::kReal
                                           ? builder.Real(0)
                                           : load(1, locations[1]).first};
}

// What a store that is real keeps of `value`.
Value Measure(Builder& builder, plan::Measure measure, Complex value) {
  const auto [real, imaginary] = value;
  if (measure == plan::Measure::kNone) return real;
  return measure == plan::Measure::kMagnitude
             ? builder.Hypotenuse(real, imaginary)
             : builder.MultiplyAdd(real, real,
                                   builder.Multiply(imaginary, imaginary));
}

// Asks the cache for the tile of a later workgroup.
void LookAhead(Tile& tile) {
  Builder& builder = tile.builder();
  Indexer& indexer = tile.indexer();
  const plan::Kernel& kernel = tile.kernel();
  const plan::Lookahead& lookahead = kernel.accesses.input.lookahead;
  const Value always = builder.Boolean(true);
  Element corner = {.at = {.digits = std::vector<Index>(kernel.digits.size()),
                           .line_exists = tile.IsWhole(lookahead.groups)},
                    .exists = always};
  tile.FindLine(corner.at, lookahead.groups);
  const Location start =
      Locate(tile, Side::kInput, {.active = always}, corner)[0];
  Value exists = start.exists;
  if (!kernel.loops.empty()) {
    const int loop = kernel.loops.front();
    // A tile that runs on into the next loop is no box.
    if (const plan::Given& size = kernel.digits[loop].given_size)
      exists = builder.And(exists, indexer.WithinGiven(corner.at.digits[loop] +
                                                           kernel.lines() - 1,
                                                       tile.Given(*size)));
  }
  int64_t count = 1;
  for (const plan::Lookahead::Run& run : lookahead.runs)
    count *= run.offsets.size;
  const Index thread = indexer.Unknown(builder.Thread(), kernel.threads - 1);
  for (int64_t first = 0; first < count; first += kernel.threads) {
    Index rest = thread + first;
    Index offset;
    for (const plan::Lookahead::Run& run : lookahead.runs) {
      Index place = rest;
      if (&run != &lookahead.runs.back())
        std::tie(rest, place) = indexer.Divide(rest, run.offsets.size);
      place = place * run.offsets.stride;
      offset = offset +
               (run.unit ? indexer.Scale(place, tile.Given(*run.unit)) : place);
    }
    Address address =
        indexer.AddressOf(kInput, offset + start.address.constant);
    address.wide = builder.Add(address.wide, start.address.wide);
    builder.Prefetch(address,
                     builder.And(exists, indexer.Less(thread + first, count)));
  }
}

// What follows the loads of `rounds`.
void Receive(Tile& tile, std::vector<Round>& rounds) {
  Builder& builder = tile.builder();
  const plan::Access& access = tile.kernel().accesses.input;
  for (Round& round : rounds) {
    for (Element& element : round.elements) {
      if (access.scaled) {
        element.value.imaginary = builder.Multiply(
            element.value.imaginary, builder.ArgumentValue(kInputSign));
      }
      ConjugateIfMirrored(tile, access, element);
      if (access.hermitian_half) {
        // The imaginary part of element zero is ignored.
        element.value.imaginary = builder.Select(
            tile.indexer().Less(0, element.at[access.hermitian_half->index]),
            element.value.imaginary, builder.Real(0));
      }
      for (const plan::EdgeAxis& axis : access.edge_axes)
        Prologue(tile, axis, element);
      for (const plan::ProductStage& product : access.products)
        Apply(tile, product, element);
    }
  }
}

// What precedes the stores of `round`.
void Finish(Tile& tile, Round& round) {
  const plan::Access& access = tile.kernel().accesses.output;
  for (Element& element : round.elements) {
    for (const plan::ProductStage& product : access.products)
      Apply(tile, product, element);
    for (const plan::EdgeAxis& axis : access.edge_axes)
      Epilogue(tile, axis, element);
    ConjugateIfMirrored(tile, access, element);
  }
}

// `value` with the direction and the scale of the execution.
Complex Scaled(Tile& tile, Complex value) {
  if (!tile.kernel().accesses.output.scaled) return value;
  const Value real =
      tile.builder().Multiply(value.real, tile.Scale(kRealScale));
  return {real, tile.builder().Multiply(value.imaginary,
                                        tile.Scale(kImaginaryScale))};
}

}  // namespace

void LoadRounds(Tile& tile, std::vector<Round>& rounds) {
  const plan::Access& access = tile.kernel().accesses.input;
  // All loads are issued before any is used, so that their latencies overlap.
  for (Round& round : rounds) {
    for (Element& element : round.elements) {
      element.value = Load(tile.builder(), access,
                           Locate(tile, Side::kInput, round, element));
    }
  }
  if (access.lookahead.groups > 0) LookAhead(tile);
  Receive(tile, rounds);
}

void SupplyRounds(Tile& tile, std::vector<Round>& rounds, Supplier supply) {
  std::vector<Port> ports;
  for (const Round& round : rounds) {
    for (const Element& element : round.elements)
      AddPorts(tile, Side::kInput, round, element, ports);
  }
  supply(ports);
  auto port = ports.begin();
  for (Round& round : rounds) {
    for (Element& element : round.elements) {
      element.value = port->value;
      if (port++->paired) element.value.imaginary = port++->value.real;
    }
  }
  Receive(tile, rounds);
}

std::vector<Port> YieldRounds(Tile& tile, std::vector<Round>& rounds) {
  std::vector<Port> ports;
  for (Round& round : rounds) {
    Finish(tile, round);
    for (Element& element : round.elements) {
      element.value = Scaled(tile, element.value);
      AddPorts(tile, Side::kOutput, round, element, ports);
    }
  }
  return ports;
}

void StoreRounds(Tile& tile, std::vector<Round>& rounds) {
  Builder& builder = tile.builder();
  const plan::Access& access = tile.kernel().accesses.output;
  const plan::Scalar storage = access.encoding.scalar;
  for (Round& round : rounds) {
    Finish(tile, round);
    for (const Element& element : round.elements) {
      const auto [real, imaginary] = Scaled(tile, element.value);
      const auto [first, second] = Locate(tile, Side::kOutput, round, element);
      builder.Store(storage, first.address, first.exists,
                    Measure(builder, access.measure, {real, imaginary}),
                    access.paired ? imaginary : kNoValue);
      if (!access.paired && access.encoding.format != Format::kReal) {
        builder.Store(storage, second.address, second.exists, imaginary);
      }
    }
  }
}

}  // namespace morpho::codegen
