module;

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

module morpho.codegen.global_memory;

import morpho.codegen.builder;
import morpho.codegen.butterfly;
import morpho.codegen.index;
import morpho.codegen.ir;
import morpho.codegen.products;
import morpho.plan;

namespace morpho::codegen {
namespace {

using plan::Format;
using plan::Side;

// Where the two parts of an element are, and whether they are there at all.
struct Location {
  Address real;
  Address imaginary;
  Value exists;
};

Location Locate(Tile& tile, Side side, const Element& element) {
  Builder& builder = tile.builder();
  Indexer& indexer = tile.indexer();
  const plan::Kernel& kernel = tile.kernel();
  const bool input = side == Side::kInput;
  const plan::Access& access = input ? kernel.input : kernel.output;
  const int scalar_bytes = plan::Bytes(access.encoding.scalar);

  Index offset;
  for (const int index : access.digits) {
    if (index == plan::kLinesDigit) continue;
    const plan::Digit& digit = kernel.digits[index];
    offset = offset + element.at.digits[index] *
                          (input ? digit.input_stride : digit.output_stride);
  }
  Address real =
      indexer.AddressOf(input ? kInput : kOutput, offset * scalar_bytes);
  real.wide = builder.Add(
      real.wide, indexer.Scale(element.at.item,
                               builder.ArgumentValue(input ? kInputDistance
                                                           : kOutputDistance)));
  Address imaginary = real;
  if (access.encoding.format == Format::kPlanar) {
    imaginary.space = input ? kInputImaginary : kOutputImaginary;
  } else {
    imaginary.constant += access.encoding.imaginary_offset * scalar_bytes;
  }

  Value exists = builder.And(element.exists, tile.LineExists(element.at));
  for (const plan::Bound& bound : access.bounds) {
    exists = builder.And(exists,
                         indexer.Less(element.at[bound.index], bound.extent));
  }
  if (kernel.mirror && !input) {
    // A line that is its own mirror image is in the tile twice.
    exists = builder.And(
        exists,
        builder.Or(indexer.Less(element.at.digits[kernel.mirror->side], 1),
                   tile.HasTwoLines(element.at)));
  }
  return {real, imaginary, exists};
}

void ApplyStages(Tile& tile, const plan::Access& access, Element& element) {
  for (const plan::Stage& stage : access.stages) {
    if (const auto* chirp = std::get_if<plan::Chirp>(&stage)) {
      Apply(tile, *chirp, element);
    } else {
      Apply(tile, std::get<plan::Fold>(stage), element);
    }
  }
}

Complex Load(Builder& builder, const plan::Access& access,
             const Location& location) {
  const auto load = [&](int width, const Address& address) {
    return builder.Load(builder.real(), access.encoding.scalar, width, address,
                        location.exists);
  };
  if (access.paired) {
    const auto [real, imaginary] = load(2, location.real);
    return {real, imaginary};
  }
  return {load(1, location.real).first,
          access.encoding.format == Format::kReal
              ? builder.Real(0)
              : load(1, location.imaginary).first};
}

}  // namespace

void LoadRounds(Tile& tile, std::vector<Round>& rounds) {
  Builder& builder = tile.builder();
  const plan::Access& access = tile.kernel().input;
  // All loads are issued before any is used, so that their latencies overlap.
  for (Round& round : rounds) {
    for (Element& element : round.elements) {
      element.value =
          Load(builder, access, Locate(tile, Side::kInput, element));
    }
  }
  for (Round& round : rounds) {
    for (Element& element : round.elements) {
      if (access.scaled) {
        element.value.imaginary = builder.Multiply(
            element.value.imaginary, builder.ArgumentValue(kInputSign));
      }
      ApplyStages(tile, access, element);
    }
  }
}

void StoreRounds(Tile& tile, std::vector<Round>& rounds) {
  Builder& builder = tile.builder();
  const plan::Access& access = tile.kernel().output;
  const plan::Scalar storage = access.encoding.scalar;
  for (Round& round : rounds) {
    for (Element& element : round.elements) ApplyStages(tile, access, element);
    for (const Element& element : round.elements) {
      auto [real, imaginary] = element.value;
      if (access.scaled) {
        real = builder.Multiply(real, builder.ArgumentValue(kRealScale));
        imaginary =
            builder.Multiply(imaginary, builder.ArgumentValue(kImaginaryScale));
      }
      const Location location = Locate(tile, Side::kOutput, element);
      builder.Store(storage, location.real, location.exists, real,
                    access.paired ? imaginary : kNoValue);
      if (!access.paired && access.encoding.format != Format::kReal) {
        builder.Store(storage, location.imaginary, location.exists, imaginary);
      }
    }
  }
}

}  // namespace morpho::codegen
