// The scheme for an axis with a prime factor too large for a tile: a
// convolution with a chirp, at a padded length that does split. The last
// forward pass, the product and the first backward pass are one.

module;

#include <vector>

export module morpho.plan.schemes.long_bluestein;

import morpho.plan.schemes.cooley_tukey;
import morpho.plan.target;

export namespace morpho::plan {

// The most promising padded lengths and cuts for `chain`, which has one link,
// fastest first.
std::vector<Candidate> Bluestein(const Chain& chain, const Target& target);

}  // namespace morpho::plan
