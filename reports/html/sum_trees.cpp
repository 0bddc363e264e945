// Draws the order of a sum as a tree, with its terms along the bottom.
#include <fmt/core.h>

#include <algorithm>

#include "reports/html/sections.h"
#include "semantics/sum_model.h"
#include "support/errors.h"

namespace lastbit::html {
namespace {

constexpr double tree_width = 960;
constexpr double tree_height = 200;
constexpr std::size_t most_labels = 32;

Markup drawing_of(const SumOrder& order, const std::string& label) {
  const std::size_t parts = order.terms + order.steps.size();
  std::vector<SumOrder::Part> leaves;
  for (std::vector<std::size_t> open{parts - 1}; !open.empty();) {
    const std::size_t part = open.back();
    open.pop_back();
    if (part < order.terms) {
      leaves.push_back(part);
    } else {
      open.insert(open.end(), order.steps[part - order.terms].rbegin(),
                  order.steps[part - order.terms].rend());
    }
  }
  std::vector<double> x(parts);
  std::vector<double> depth(parts);
  Markup labels;
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    x[leaves[i]] = 16 + ((static_cast<double>(i) + 0.5) * (tree_width - 32) / order.terms);
    if (i % ((leaves.size() + most_labels - 1) / most_labels) == 0)
      labels += element("text",
                        {{"x", fmt::format("{:.1f}", x[leaves[i]])},
                         {"y", fmt::format("{}", tree_height + 20)},
                         {"text-anchor", "middle"}},
                        std::to_string(leaves[i]));
  }
  for (std::size_t part = order.terms; part < parts; ++part) {
    const auto& step = order.steps[part - order.terms];
    x[part] = (x[step.front()] + x[step.back()]) / 2;
    for (const SumOrder::Part inner : step) depth[part] = std::max(depth[part], depth[inner] + 1);
  }
  const auto y = [&](std::size_t part) { return 4 + (tree_height * (1 - (depth[part] / depth.back()))); };
  std::string path;
  for (std::size_t part = order.terms; part < parts; ++part) {
    for (const SumOrder::Part inner : order.steps[part - order.terms])
      path += fmt::format("M{:.1f} {:.1f}V{:.1f}H{:.1f}", x[inner], y(inner), y(part), x[part]);
  }
  return element("svg",
                 {{"viewBox", fmt::format("0 0 {} {}", tree_width, tree_height + 28)},
                  {"role", "img"},
                  {"aria-label", label}},
                 element("path", {{"class", "tree"}, {"d", path}}, {}) + labels);
}

}  // namespace

Markup sum_trees(const Report& report) {
  Markup all;
  for (const Result& result : report.results) {
    const auto& sum = result.as<SumDetails>();
    for (const auto& [name, text] :
         {std::pair{result.subject, sum.order}, {result.against, sum.against_order}}) {
      if (text.empty()) continue;
      const std::string title = fmt::format("{} as {}", name, result.id);
      try {
        const SumOrder order = SumOrder::parse(text);
        all += element("h3", title) +
               element("p", capitalised(words_for(order)) +
                                ". Each bar is one step, and the numbers are those of the terms.") +
               drawing_of(order, title);
      } catch (const InputError& error) {
        all += element("h3", title) + element("p", error.what());
      }
    }
  }
  return all;
}

}  // namespace lastbit::html
