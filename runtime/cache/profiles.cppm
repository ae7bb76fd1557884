// A card's profile: the rates and the weights that `morpho calibrate` found for
// it, in a text file. They only choose among plans, all of which are right.

module;

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

export module morpho.runtime.cache.profiles;

import morpho.plan;

export namespace morpho::runtime {

// The file for a card: that of MORPHO_PROFILE, or else one in the XDG directory
// of settings. Empty if that variable is "off", or there is no such directory.
std::string ProfilePath(std::string_view model, const plan::Target& target);

// What that file should have.
std::string ProfileText(std::string_view model, plan::Target target);

// `target` with the numbers of `text`. An empty `model` stands for any card
// with its chip. Another card's gives FailedPrecondition.
absl::StatusOr<plan::Target> ParseProfile(std::string_view text,
                                          std::string_view model,
                                          plan::Target target);

// `target` with the card's profile, if it has one. A bad one is reported, and
// passed over. With no `model`, only MORPHO_PROFILE counts.
plan::Target WithProfile(std::string_view model, const plan::Target& target);

}  // namespace morpho::runtime
