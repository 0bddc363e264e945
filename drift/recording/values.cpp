#include "drift/recording/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "drift/recorder/values.h"
#include "listings/elf_file.h"

namespace lastbit::drift {
namespace {

using hashing::Element;

std::optional<Values> values_at(const Recording& recording, const Slot& slot, std::uint64_t hash) {
  const auto found = recording.values.find(key_of_values(hash, slot.element));
  if (found == recording.values.end()) return std::nullopt;
  const std::string_view bytes = found->second;
  return Values{record_at<wire::Values>(bytes, 0),
                bytes.size() < sizeof(Values) ? wire::NonFinite{}
                                              : record_at<wire::NonFinite>(bytes, sizeof(wire::Values))};
}

// The hash of so small a buffer is its contents.
Distance exact_distance(const Values& one, const Values& other, std::uint64_t count) {
  const hashing::Word first = one.hash;
  const hashing::Word second = other.hash;
  double norm = 0;
  double size = 0;
  double largest = 0;
  for (unsigned i = 0; i < count; ++i) {
    const double was = hashing::value_of(one.element, hashing::layout_of(one.element).at(&first, i));
    const double now = hashing::value_of(other.element, hashing::layout_of(other.element).at(&second, i));
    norm = std::hypot(norm, was);
    size = std::hypot(size, now - was);
    largest = std::max(largest, std::abs(now - was));
  }
  return {size / norm, largest};
}

std::vector<std::uint64_t> axes_of(const Allocation& allocation) {
  std::vector<std::uint64_t> axes;
  for (std::size_t at = 0; at + 8 <= allocation.axes.size(); at += 8)
    axes.push_back(record_at<std::uint64_t>(allocation.axes, at));
  return axes.size() == allocation.rank || axes.size() == std::size_t{2} * allocation.rank
             ? axes
             : std::vector<std::uint64_t>{};
}

// Its strides, or none if they are those of C.
std::vector<std::uint64_t> order_of_axes(const Allocation& allocation) {
  const std::vector<std::uint64_t> axes = axes_of(allocation);
  std::vector<std::uint64_t> strides;
  for (std::size_t i = 0; allocation.rank + i < axes.size(); ++i) {
    if (axes[i] > 1) strides.push_back(axes[allocation.rank + i]);
  }
  return std::ranges::is_sorted(strides, std::greater()) ? std::vector<std::uint64_t>{} : strides;
}

}  // namespace

std::uint64_t key_of_values(std::uint64_t hash, Element declared) {
  return hash + hashing::mixed(static_cast<unsigned>(declared));
}

const Format& format_of(Element element) {
  constexpr std::array names{"f64", "f32", "bf16", "f16", "e5m2", "e4m3fn"};
  return *find_format(names.at(static_cast<unsigned>(element) - static_cast<unsigned>(Element::f64)));
}

const Format& Values::format() const { return format_of(element); }

int Values::fraction_bits_used() const {
  const hashing::Layout layout = hashing::layout_of(element);
  const hashing::Word all = any_bits;
  std::uint64_t bits = std::uint64_t{1} << layout.fraction_bits;
  for (unsigned i = 0; i < 64 / layout.bits; ++i) bits |= layout.at(&all, i);
  return static_cast<int>(layout.fraction_bits) - std::countr_zero(bits);
}

std::optional<Values> values_before(const Recording& recording, const Slot& slot) {
  return values_at(recording, slot, slot.before);
}

std::optional<Values> values_after(const Recording& recording, const Slot& slot) {
  return values_at(recording, slot, slot.after);
}

bool has_float_inputs(const Recording& recording, const Event& event) {
  return std::ranges::any_of(recording.slots_of(event), [&](const Slot& slot) {
    return !slot.is_written() && values_before(recording, slot);
  });
}

std::uint64_t element_count(const Slot& slot, Element element) {
  return slot.size / (hashing::layout_of(element).bits / 8);
}

std::optional<Distance> distance_between(const Recording& a, const Slot& one, const Recording& b,
                                         const Slot& other) {
  const std::optional<Values> first = values_after(a, one);
  std::optional<Values> second = values_after(b, other);
  if (!first || first->squares == 0 || (!second && other.after != 0)) return std::nullopt;
  if (!second) second = Values{{.element = first->element}, {}};
  const std::uint64_t count = element_count(one, first->element);
  // A window or a workspace also holds other buffers, and in another layout the same numbers lie elsewhere.
  if (one.extent == wire::Extent::window || other.extent == wire::Extent::window || one.is_workspace ||
      other.is_workspace ||
      order_of_axes(a.allocations[one.allocation]) != order_of_axes(b.allocations[other.allocation]))
    return std::nullopt;
  if (count != element_count(other, second->element) || first->nans != second->nans ||
      first->infinities() != second->infinities())
    return std::nullopt;
  Distance distance;
  if (one.size <= 8 && other.size <= 8) {
    distance = exact_distance(*first, *second, count);
  } else {
    for (std::size_t i = 0; i < hashing::sketch_size; ++i)
      distance.relative = std::hypot(distance.relative, first->sketch.at(i) - second->sketch.at(i));
    distance.relative /= std::sqrt(first->squares);
  }
  return std::isfinite(distance.relative) && std::isfinite(first->squares) ? std::optional(distance)
                                                                           : std::nullopt;
}

std::string index_text(const Allocation& allocation, std::uint64_t index) {
  std::vector<std::uint64_t> axes = axes_of(allocation);
  const std::size_t rank = allocation.rank;
  if (axes.empty() || std::ranges::count(std::span(axes).first(rank), 0) != 0)
    return fmt::format("[{}]", index);
  if (axes.size() == rank) {
    axes.resize(2 * rank, 1);
    for (std::size_t i = rank - 1; i-- > 0;) axes[rank + i] = axes[rank + i + 1] * axes[i + 1];
  }
  std::vector<std::uint64_t> place(rank);
  for (std::size_t i = 0; i < rank; ++i)
    place[i] = axes[rank + i] == 0 ? 0 : index / axes[rank + i] % axes[i];
  const bool is_dense = std::inner_product(place.begin(), place.end(), axes.begin() + std::ssize(place),
                                           std::uint64_t{0}) == index;
  return is_dense ? fmt::format("[{}]", fmt::join(place, ", ")) : fmt::format("[{}]", index);
}

std::string shape_text(const Recording& recording, const Slot& slot, Element element) {
  const Allocation& allocation = recording.allocations[slot.allocation];
  const std::vector<std::uint64_t> axes = axes_of(allocation);
  if (axes.empty() || slot.size != allocation.size)
    return fmt::format("{} [{}]", format_of(element).name, element_count(slot, element));
  return fmt::format("{} [{}]", format_of(element).name,
                     fmt::join(std::span(axes).first(allocation.rank), ", "));
}

}  // namespace lastbit::drift
