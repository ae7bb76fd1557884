module;

#include <cstddef>
#include <cstdint>
#include <span>

module morpho.plan.kernel.digits;

namespace morpho::plan {

int AddDigit(Kernel& kernel, const Digit& digit) {
  kernel.digits.push_back(digit);
  return static_cast<int>(kernel.digits.size()) - 1;
}

Given Give(Kernel& kernel, std::initializer_list<int64_t> numbers) {
  const int first = static_cast<int>(kernel.numbers.size());
  kernel.numbers.insert(kernel.numbers.end(), numbers);
  return first;
}

GivenStrides GiveStrides(Kernel& kernel, std::span<const int64_t> strides,
                         const DimensionSet& given, int scalar_bytes) {
  GivenStrides numbers(strides.size());
  for (size_t index = 0; index < strides.size(); ++index) {
    if (given[index])
      numbers[index] = Give(kernel, {strides[index] * scalar_bytes});
  }
  return numbers;
}

PieceDigits AddPieceDigits(Kernel& kernel, const Digit& whole,
                           std::span<const int64_t> sizes, bool returns) {
  PieceDigits digits;
  int64_t time_weight = Product(sizes);
  int64_t frequency_weight = 1;
  for (const int64_t size : sizes) {
    time_weight /= size;
    const int digit = AddDigit(
        kernel,
        {size,
         {whole.strides.input * time_weight,
          whole.strides.output * (returns ? time_weight : frequency_weight)},
         whole.spectrum_stride * frequency_weight,
         whole.dimension});
    digits.order.push_back(digit);
    digits.time.push_back({digit, time_weight});
    digits.frequency.push_back({digit, frequency_weight});
    frequency_weight *= size;
  }
  return digits;
}

Form Loops::Along(int dimension, int64_t IndexDigit::* weight,
                  int64_t limit) const {
  Form form;
  for (size_t index = 0; index < parts.size(); ++index) {
    const IndexDigit& part = parts[index];
    if (part.dimension == dimension && part.time_weight < limit)
      form.push_back({digits[index], part.*weight});
  }
  return form;
}

Digits Loops::Besides(const Form& form) const {
  Digits others;
  for (const int digit : digits) {
    if (!Has(form, digit)) others.push_back(digit);
  }
  return others;
}

Form Loops::AxisIndex(const LoweredPiece& lowered, bool in_time) const {
  const Piece& piece = *lowered.piece;
  const auto weight =
      in_time ? &IndexDigit::time_weight : &IndexDigit::frequency_weight;
  return Scaled(in_time ? lowered.digits.time : lowered.digits.frequency,
                piece.DigitAt(piece.index).*weight) +
         Along(piece.axis, weight);
}

}  // namespace morpho::plan
