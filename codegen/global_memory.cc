module;

#include <cstdint>
#include <optional>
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

// Whether `element` is in memory as its conjugate.
Value IsReflected(Tile& tile, const plan::Reflection& reflection,
                  const Element& element) {
  return tile.indexer().Less(reflection.length / 2,
                             element.at[reflection.index]);
}

// Turns `element` into what memory holds, or back.
void Reflect(Tile& tile, const plan::Access& access, Element& element) {
  if (!access.reflection) return;
  Builder& builder = tile.builder();
  Value& imaginary = element.value.imaginary;
  imaginary = builder.Select(IsReflected(tile, *access.reflection, element),
                             builder.Negate(imaginary), imaginary);
}

Location Locate(Tile& tile, Side side, const Element& element) {
  Builder& builder = tile.builder();
  Indexer& indexer = tile.indexer();
  const plan::Kernel& kernel = tile.kernel();
  const bool input = side == Side::kInput;
  const plan::Access& access = input ? kernel.input : kernel.output;
  const int scalar_bytes = plan::Bytes(access.encoding.scalar);

  const auto stride = [&](int digit) {
    return input ? kernel.digits[digit].input_stride
                 : kernel.digits[digit].output_stride;
  };
  Value exists = builder.And(element.exists, element.at.line_exists);
  Index offset = element.at.item * access.distance;
  for (const int digit : access.digits) {
    if (digit == plan::kLinesDigit) continue;
    offset = offset + element.at.digits[digit] * stride(digit);
  }
  if (const std::optional<plan::Reflection>& reflection = access.reflection) {
    const int lowest = reflection->index.front().digit;
    const Index index = element.at[reflection->index];
    const Index place =
        indexer.Select(IsReflected(tile, *reflection, element),
                       Index(reflection->length) - index, index);
    offset = offset + (place - index) * stride(lowest);
    if (!input) {
      // Where the lowest digit is zero, the tile has the conjugates too.
      exists = builder.And(
          exists, builder.Or(indexer.Less(index * 2, reflection->length),
                             indexer.Less(0, element.at.digits[lowest])));
    }
  }
  Address real =
      indexer.AddressOf(input ? kInput : kOutput, offset * scalar_bytes);
  if (access.distance == 0) {
    real.wide = builder.Add(
        real.wide,
        indexer.Scale(
            element.at.item,
            builder.ArgumentValue(input ? kInputDistance : kOutputDistance)));
  }
  real.streaming = access.streaming;
  Address imaginary = real;
  if (access.encoding.format == Format::kPlanar) {
    imaginary.space = input ? kInputImaginary : kOutputImaginary;
  } else {
    imaginary.constant += access.encoding.imaginary_offset * scalar_bytes;
  }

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
      Reflect(tile, access, element);
      if (access.reflection) {
        // The imaginary part of element zero is ignored.
        element.value.imaginary = builder.Select(
            tile.indexer().Less(0, element.at[access.reflection->index]),
            element.value.imaginary, builder.Real(0));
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
    for (Element& element : round.elements) {
      ApplyStages(tile, access, element);
      Reflect(tile, access, element);
    }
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
