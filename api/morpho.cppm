// Morpho's C++ API as a module. The header documents each name.

module;

#include "morpho/fft.h"

export module morpho;

export namespace morpho {
using morpho::Callback;
using morpho::CountPlans;
using morpho::Direction;
using morpho::Domain;
using morpho::Execution;
using morpho::Layout;
using morpho::Plan;
using morpho::PlanCounts;
using morpho::Precision;
using morpho::Problem;
using morpho::Strategy;
using morpho::Version;
}  // namespace morpho
