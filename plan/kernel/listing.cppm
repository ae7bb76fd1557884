// A kernel as text, for people to read.

module;

#include <cstring>
#include <string>

export module morpho.plan.kernel.listing;

import morpho.plan.kernel;

export namespace morpho::plan {

// The steps in a line, such as "16 | 16 | 4x4". Tuning files have these words.
std::string StepsToString(const Kernel& kernel);

// As in "256 d1 + d2", where d1 is digit 1.
std::string ToString(const Form& form);

// As in "butterfly along d1".
std::string ToString(const Stage& stage);

// The digits, the load, each step with its stages and exchange, and the store.
std::string ToString(const Kernel& kernel);

}  // namespace morpho::plan
