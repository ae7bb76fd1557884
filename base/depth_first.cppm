// Orders a directed graph that has no cycle, however deep it is.

module;

#include <cstdint>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

export module morpho.base.depth_first;

export namespace morpho {

// `roots` and all that they lead to, each once and after those that `next`
// gives for it. All are below `count`.
template <typename Next>
std::vector<int> DepthFirst(int64_t count, std::span<const int> roots,
                            Next next) {
  std::vector<int> order;
  std::vector<bool> seen(count);
  // Each with whether those that it leads to have had their turn.
  std::vector<std::pair<int, bool>> pending;
  const auto push = [&](std::span<const int> items) {
    for (const int item : std::views::reverse(items))
      pending.emplace_back(item, false);
  };
  for (push(roots); !pending.empty();) {
    const auto [item, is_done] = pending.back();
    pending.pop_back();
    if (is_done) order.push_back(item);
    if (seen[item]) continue;
    seen[item] = true;
    pending.emplace_back(item, true);
    push(next(item));
  }
  return order;
}

}  // namespace morpho
