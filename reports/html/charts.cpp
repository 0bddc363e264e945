// The page's figures. Each is an SVG whose x coordinates are percentages, so that it stretches and its text
// does not.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "reports/html/sections.h"
#include "reports/text/phrases.h"

namespace lastbit::html {
namespace {

constexpr std::size_t most_figures_shown = 8;

std::string percent(double fraction) { return fmt::format("{:.3f}%", 100 * fraction); }
std::string pixels(double count) { return fmt::format("{:.1f}", count); }

Markup box(const std::string& style, double from, double width, double top, double height,
           const std::string& tip = "") {
  return element("rect",
                 {{"class", style},
                  {"x", percent(from)},
                  {"width", percent(width)},
                  {"y", pixels(top)},
                  {"height", pixels(height)}},
                 tip.empty() ? Markup() : element("title", tip));
}

Markup text_at(double x, double y, const std::string& text, const char* anchor = "") {
  if (*anchor == '\0') anchor = x < 0.02 ? "start" : (x > 0.98 ? "end" : "middle");
  return element("text", {{"x", percent(x)}, {"y", pixels(y)}, {"text-anchor", anchor}}, text);
}

Markup tick(double x, double y, const std::string& text, const char* anchor = "") {
  return element("line", {{"x1", percent(x)}, {"x2", percent(x)}, {"y1", pixels(y)}, {"y2", pixels(y + 5)}},
                 "") +
         text_at(x, y + 17, text, anchor);
}

Markup figure(const Result& result, int height, const Markup& drawing, const Markup& notes) {
  return element("figure",
                 element("figcaption", badge(result.verdict) + element("code", heading_of(result))) +
                     element("svg",
                             {{"role", "img"},
                              {"aria-label", result.summary},
                              {"width", "100%"},
                              {"height", std::to_string(height)}},
                             drawing) +
                     notes) +
         "\n";
}

// The worst first, and past a few, folded away.
template <class Draw>
Markup figures(const Report& report, const char* introduction, Draw draw) {
  std::vector<const Result*> results;
  results.reserve(report.results.size());
  for (const Result& result : report.results) results.push_back(&result);
  std::ranges::stable_sort(results, std::greater(), &Result::verdict);
  Markup shown;
  Markup folded;
  std::size_t count = 0;
  for (const Result* result : results) {
    if (const Markup own = draw(*result); !own.empty())
      (count++ < most_figures_shown ? shown : folded) += own;
  }
  if (count == 0) return {};
  if (!folded.empty())
    shown += with_class("details", "more",
                        element("summary", fmt::format("{} more", count - most_figures_shown)) + folded);
  return with_class("p", "aside", introduction) + shown;
}

std::string operands_text(const Strings& bits) {
  return bits.size() == 1 ? bits[0] : "(" + join(bits, ", ") + ")";
}

Markup map_ticks(const Result& result, double total, double y) {
  const Format* format = format_of_inputs(result);
  const std::vector<Region>& regions = result.as<SweepDetails>().regions;
  const Region& first = regions.front();
  if (format == nullptr || format->is_integer() || !format->is_signed || first.from.size() != 1 ||
      total != std::ldexp(1.0, format->significant_bits()))
    return tick(0, y, operands_text(first.from)) + tick(1, y, operands_text(regions.back().to));
  const double unit = static_cast<double>(one(*format).magnitude()) / total;
  const char* top = format->has_nan() ? "NaN" : "largest";
  return tick(0, y, "+0") + tick(unit, y, "1") + tick(0.5, y, std::string(top) + "\u2002", "end") +
         tick(0.5, y, "\u2002-0", "start") + tick(0.5 + unit, y, "-1") + tick(1, y, top);
}

Markup mismatch_map(const Result& result) {
  constexpr double height = 34;
  constexpr double narrowest = 0.004;
  constexpr std::size_t most_listed = 4;
  const std::vector<Region>& regions = result.as<SweepDetails>().regions;
  double total = 0;
  for (const Region& region : regions) total += static_cast<double>(region.checked);
  if (total == 0) return {};
  Markup drawing = box("track", 0, 1, 0, height);
  Markup list;
  std::size_t count = 0;
  double at = 0;
  for (const Region& region : regions) {
    const double width = static_cast<double>(region.checked) / total;
    const double from = std::exchange(at, at + width);
    if (region.mismatches == 0 || region.checked == 0) continue;
    const double share =
        std::min(1.0, static_cast<double>(region.mismatches) / static_cast<double>(region.checked));
    const double tall = 8 + ((height - 8) * share);
    const std::string text =
        fmt::format("{} to {}: {} of {}", operands_text(region.from), operands_text(region.to),
                    with_commas(region.mismatches), with_commas(region.checked));
    drawing += box(name_of(result.verdict), std::min(from, 1 - narrowest), std::max(width, narrowest),
                   height - tall, tall, text);
    if (count++ < most_listed) list += element("li", text);
  }
  if (count > most_listed) list += element("li", fmt::format("and {} more", count - most_listed));
  return figure(result, 56, drawing + map_ticks(result, total, height), with_class("ul", "regions", list));
}

Markup error_chart(const Result& result) {
  constexpr double top = 16;
  constexpr double height = 110;
  const Format* format = format_of_inputs(result);
  const auto& function = result.as<FunctionDetails>();
  if (format == nullptr || format->is_integer() || function.binades.empty()) return {};
  // Each sign has this many bars; for f64, a bar is eight binades.
  const int low_bits = bits_within_binade(*format);
  const double bars = std::ldexp(1.0, format->width() - 1 - low_bits);
  const auto place_of = [&](Value value) {
    const auto bar = static_cast<double>((value.bits & ~format->sign_bit()) >> low_bits);
    return (value.is_negative() ? bars - 1 - bar : bars + bar) / (2 * bars);
  };
  const double most = std::max(std::ranges::max(function.binades, {}, &Binade::max_ulp).max_ulp, 0.5);
  const bool is_logarithmic = most > 32;
  const auto tall = [&](double ulps) {
    const double own = std::max(ulps, 0.0);
    return height * (is_logarithmic ? std::log1p(4 * own) / std::log1p(4 * most) : own / most);
  };
  Markup drawing = box("track", 0, 1, top, height);
  for (const Binade& binade : function.binades) {
    if (const std::optional<Value> from = value_in(format, binade.from)) {
      drawing += box(binade.max_ulp > 0.5 ? "error" : "rounded", place_of(*from), 0.5 / bars,
                     top + height - tall(binade.max_ulp), tall(binade.max_ulp),
                     fmt::format("from {}: {} ULP", number_text(*from), ulps_text(binade.max_ulp)));
    }
  }
  const std::string half = pixels(top + height - tall(0.5));
  drawing +=
      element("line", {{"class", "half"}, {"x1", "0"}, {"x2", "100%"}, {"y1", half}, {"y2", half}}, "");
  drawing += text_at(0, top - 5,
                     fmt::format("{} ULP at the top{}; the dashed line is 0.5, correct rounding",
                                 ulps_text(most), is_logarithmic ? ", on a log scale" : ""));
  const double unit = place_of(one(*format));
  const std::string limit = fmt::format("2^{}", format->emax() + 1);
  const double y = top + height;
  drawing += tick(0, y, "-" + limit) + tick(1 - unit, y, "-1") + tick(0.5, y, "0") + tick(unit, y, "1") +
             tick(1, y, limit);
  const Markup worst =
      function.worst
          ? with_class("details", "more",
                       element("summary", "The worst input") + witness_table(result, *function.worst))
          : Markup();
  return figure(result, 148, drawing, with_class("p", "aside", result.summary) + worst);
}

Markup launch_line(const Result& result) {
  const auto& drift = result.as<DriftDetails>();
  if (result.kernel.empty() || !drift.first || !drift.reaches_host) return {};
  const auto first = static_cast<double>(*drift.first);
  const double total = std::max(static_cast<double>(drift.launches.value_or(0)), first + 1);
  const double from = std::min(first / total, 0.994);
  Markup drawing = box("track", 0, 1, 18, 22) +
                   box(name_of(result.verdict), from, std::max(1 / total, 0.006), 18, 22) +
                   text_at(from < 0.5 ? from : (first + 1) / total, 12,
                           fmt::format("launch {}", *drift.first), from < 0.5 ? "start" : "end") +
                   tick(0, 40, "the first launch");
  if (drift.launches) drawing += tick(1, 40, "the last of " + with_commas(*drift.launches));
  Markup notes = element("p", result.summary);
  for (const Cause& cause : result.causes)
    notes += element(
        "p", element("b", name_of(cause.kind)) + " " + element("code", cause.location) + " " + cause.detail);
  return figure(result, 62, drawing, notes);
}

// A row for each pass through a module. Of those before the difference starts, only the last few are drawn.
Markup module_chart(const Result& result) {
  constexpr std::ptrdiff_t equal_rows = 6;
  constexpr double row = 18;
  constexpr double left = 0.5;
  constexpr double width = 0.38;
  const std::vector<ModuleDrift>& modules = result.as<DriftDetails>().modules;
  const auto start = std::ranges::find_if(modules, &ModuleDrift::differs);
  if (start == modules.end()) return {};
  double least = 0;
  for (const ModuleDrift& own : modules)
    least = std::min(least, std::floor(std::log10(std::max(own.relative_error.value_or(1), 1e-17))) - 1);
  const auto length = [&](double error) {
    return width * std::clamp(1 - (std::log10(error) / least), 0.01, 1.0);
  };
  const auto first = start - std::min(start - modules.begin(), equal_rows);
  Markup drawing =
      text_at(left, 12, fmt::format("1e{}", least), "start") + text_at(left + width, 12, "1", "end");
  if (first != modules.begin())
    drawing += text_at(left - 0.01, 12, fmt::format("{} earlier, all equal", first - modules.begin()), "end");
  double y = row;
  for (auto own = first; own != modules.end(); ++own, y += row) {
    const std::string size = own->relative_error ? fmt::format("{:.1e}", *own->relative_error) : "differs";
    const double bar = own->relative_error ? length(*own->relative_error) : 0;
    drawing +=
        text_at(left - 0.01, y + 12, own->module + (own->phase == "backward" ? " (backward)" : ""), "end") +
        box("track", left, width, y + 2, row - 5) +
        box(own == start ? "fail" : "error", left, bar, y + 2, row - 5,
            fmt::format("from launch {}", own->first)) +
        text_at(left + width + 0.01, y + 12, own->differs ? size + (own == start ? " starts" : "") : "equal",
                "start");
  }
  return figure(result, static_cast<int>(y), drawing, {});
}

}  // namespace

Markup module_charts(const Report& report) {
  return figures(
      report,
      "The modules in the order in which they ran, in the step in which the difference starts. A bar is the "
      "estimated relative error of a module's last result that differs, on a log scale.",
      module_chart);
}

Markup mismatch_maps(const Report& report) {
  return figures(report,
                 "Inputs run from left to right in the order of their bits. A full-height bar is a range in "
                 "which every input differs.",
                 mismatch_map);
}

Markup error_charts(const Report& report) {
  return figures(report, "The largest error for each sign and exponent of the first operand.", error_chart);
}

Markup diverging_launches(const Report& report) {
  return figures(report, "Launches count from 0, in the order in which the device began them.", launch_line);
}

}  // namespace lastbit::html
