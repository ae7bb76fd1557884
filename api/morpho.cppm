// Morpho's C++ API as a module. The header documents each name.

module;

#include "morpho/fft.h"

export module morpho;

export namespace morpho {
using morpho::Direction;
using morpho::Domain;
using morpho::Execution;
using morpho::Layout;
using morpho::Plan;
using morpho::Precision;
using morpho::Problem;
using morpho::Strategy;
}  // namespace morpho
