// An input set of a cast, a min or a max, under --range.
#pragma once

#include "probes/inputs/axis_builder.h"
#include "semantics/domain.h"

namespace lastbit {

// The sets "all" and "random" are made afresh. Any other keeps those of its inputs that are in the ranges,
// and gains their ends.
inline InputSet within(const InputSet& whole, const Domain& domain, const Format& format) {
  InputSet set{.name = whole.name, .exhaustive = whole.name == "all", .seed = whole.seed};
  if (domain.size() == 2) set.pairing = kernels::Pairing::crossed;
  for (std::size_t operand = 0; operand < domain.size(); ++operand) {
    const ValueRange& range = domain[operand];
    const std::vector<Span> spans = range.spans();
    inputs::AxisBuilder axis(set);
    std::vector<inputs::Bits> values;
    for (const Span span : spans) {
      if (set.exhaustive)
        axis.run(span.first, ((span.last - span.first) >> format.padding) + 1, inputs::bit(format.padding));
      append(values, {span.first, span.last});
    }
    for (std::uint64_t i = 0; set.name == "random" && i < inputs::bit(domain.size() == 1 ? 18 : 11); ++i)
      values.push_back(range.drawn(kernels::random_bits(set.seed + operand, i)));
    kernels::Inputs view = whole.view();
    if (operand == 1) view.a = view.b;
    view.pairing = kernels::Pairing::none;
    const kernels::Layout unused{};
    kernels::InputReader reader(view, unused);
    for (std::uint64_t i = 0; i < view.a.size; ++i) {
      const inputs::Bits bits = reader(i).a;
      if (std::ranges::any_of(spans, [&](Span span) { return span.first <= bits && bits <= span.last; }))
        values.push_back(bits);
    }
    if (!set.exhaustive) axis.list({values.begin(), values.end()});
    (operand == 0 ? set.a : set.b) = axis.axis();
  }
  return set;
}

}  // namespace lastbit
