// Indices as linear forms in the digits of a kernel.

module;

#include <algorithm>
#include <cstdint>
#include <optional>

#include "absl/container/inlined_vector.h"

export module morpho.plan.kernel.form;

export namespace morpho::plan {

// Indices into Kernel::digits.
using Digits = absl::InlinedVector<int, 8>;

// For a number that a kernel is given when it is launched, its place in
// Kernel::numbers; nothing for one that is built in.
using Given = std::optional<int>;

// For each dimension, its stride in some array, in bytes.
using GivenStrides = absl::InlinedVector<Given, 4>;

// A linear form: the sum of each digit's value times its weight.
struct Term {
  int digit = 0;
  int64_t weight = 1;

  bool operator==(const Term&) const = default;
};
using Form = absl::InlinedVector<Term, 4>;

// `form` times `factor`.
inline Form Scaled(Form form, int64_t factor) {
  for (Term& term : form) term.weight *= factor;
  return form;
}

// The sum of two forms that share no digit.
inline Form operator+(Form left, const Form& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

// Whether `digit` is in `form`.
inline bool Has(const Form& form, int digit) {
  return std::ranges::count(form, digit, &Term::digit) > 0;
}

// The digits of `form`, in its order.
inline Digits DigitsOf(const Form& form) {
  Digits digits;
  for (const Term& term : form) digits.push_back(term.digit);
  return digits;
}

}  // namespace morpho::plan
