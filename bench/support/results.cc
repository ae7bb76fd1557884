module;

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

module morpho.bench.support.results;

namespace morpho::bench {
namespace {

std::string SummaryRow(const std::string& label,
                       const std::vector<Result>& results) {
  double copies = 0;
  double speedup = 0;
  double least = INFINITY;
  int compared = 0;
  for (const Result& result : results) {
    copies += std::log(result.morpho / result.copy);
    if (!result.vendor) continue;
    speedup += std::log(*result.vendor / result.morpho);
    least = std::min(
        least, result.ratio_in_graph.value_or(*result.vendor / result.morpho));
    ++compared;
  }
  return absl::StrFormat(
      "| %s | %d | %.2f | %s |\n", label, results.size(),
      std::exp(copies / static_cast<double>(results.size())),
      compared == 0 ? "- | -"
                    : absl::StrFormat("%.2f | %.2f",
                                      std::exp(speedup / compared), least));
}

}  // namespace

std::string Summary(std::span<const Result> results,
                    const std::string& vendor) {
  std::string text =
      absl::StrCat("| Group | Cases | Morpho, in copies | ", vendor,
                   " / Morpho | Its least |\n|---|--:|--:|--:|--:|\n");
  std::vector<Result> rest(results.begin(), results.end());
  while (!rest.empty()) {
    const std::string group = rest.front().group;
    const auto others = std::ranges::stable_partition(
        rest, [&](const Result& result) { return result.group == group; });
    text += SummaryRow(group, {rest.begin(), others.begin()});
    rest.erase(rest.begin(), others.begin());
  }
  return text + SummaryRow("all", {results.begin(), results.end()});
}

std::string Plot(std::span<const Result> results, const std::string& vendor) {
  constexpr int kLeft = 290;
  constexpr int kTop = 56;
  constexpr int kRow = 13;
  constexpr int kDoubling = 120;
  constexpr int kDoublings = 4;
  const int bottom = kTop + kRow * static_cast<int>(results.size());
  const auto x = [](double copies) {
    return kLeft +
           kDoubling * std::clamp(std::log2(copies), -0.3, kDoublings + 0.1);
  };
  std::string svg = absl::StrFormat(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="11">
<rect width="100%%" height="100%%" fill="white"/>
<text x="%d" y="18" font-size="13">Time in device copies, less is better: <tspan fill="#0b62d6">&#9679; Morpho</tspan> <tspan fill="#d9730d">&#9675; %s</tspan></text>
)",
      kLeft + kDoubling * kDoublings + 30, bottom + 8, kLeft, vendor);
  for (int copies = 1; copies <= 1 << kDoublings; copies *= 2) {
    absl::StrAppendFormat(
        &svg,
        R"(<path d="M%1$.0f %2$dV%3$d" stroke="#ccc"/><text x="%1$.0f" y="%4$d" text-anchor="middle">%5$d</text>
)",
        x(copies), kTop - 10, bottom, kTop - 14, copies);
  }
  int y = kTop;
  for (const Result& result : results) {
    const double ours = x(result.morpho / result.copy);
    absl::StrAppendFormat(
        &svg, R"(<text x="6" y="%d">%s</text>)", y + 4,
        absl::StrReplaceAll(absl::StrCat(result.group, ": ", result.name),
                            {{"&", "&amp;"}, {"<", "&lt;"}}));
    if (result.vendor) {
      absl::StrAppendFormat(
          &svg,
          R"(<path d="M%1$.1f %2$dH%3$.1f" stroke="#999"/><circle cx="%3$.1f" cy="%2$d" r="4" fill="white" stroke="#d9730d" stroke-width="1.5"/>)",
          ours, y, x(*result.vendor / result.copy));
    }
    absl::StrAppendFormat(
        &svg, "<circle cx=\"%.1f\" cy=\"%d\" r=\"3\" fill=\"#0b62d6\"/>\n",
        ours, y);
    y += kRow;
  }
  return svg + "</svg>\n";
}

}  // namespace morpho::bench
