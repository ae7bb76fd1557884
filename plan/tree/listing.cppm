// Problems, trees and routes as text, for people to read.

module;

#include <cstring>
#include <string>

export module morpho.plan.tree.listing;

import morpho.plan.tree;
import morpho.plan.tree.route;

export namespace morpho::plan {

// A line for the whole, and one for each dimension.
std::string ToString(const Problem& problem);

// A line for each node, indented by its depth.
std::string ToString(const Node& root);

// The two layouts, and the stride of each piece and loop in both.
std::string ToString(const Route& route);

// As in "12 of 16 from 2, pairs, twisted by w64^(1 q + 0)".
std::string ToString(const Edge& edge);

}  // namespace morpho::plan
