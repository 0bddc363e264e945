// The functions of include/lastbit/, as subjects.
#include <fmt/core.h>

#include "probes/catalogue/catalogue.h"

namespace lastbit {
namespace {

using fmt::format;

const Strings floats{"f64", "f32", "f16", "bf16", "e4m3fn", "e5m2"};

std::string type_of(const std::string& name) { return "lastbit::" + name; }

Probe probe_of(const std::string& id, const std::string& function, const std::string& from,
               const std::string& arguments = "") {
  const Specification specification = parse_id(id);
  return {.specification = specification,
          .subject = "lastbit::" + function,
          .type = type_of(from),
          .expression =
              format("lastbit::{}{}({})", function, arguments, operands_text(operand_count(specification))),
          .headers = {arithmetic_header},
          .rounds_correctly = true};
}

bool is_exact(const Format& from, const Format& to) {
  return !to.is_integer() && to.precision() >= from.precision() && to.emax() >= from.emax() &&
         to.least_exponent() <= from.least_exponent();
}

void add_casts(std::vector<Probe>& probes, const std::string& from, const std::string& to) {
  const auto add = [&](const char* modifiers, const char* policy) {
    probes.push_back(probe_of(format("cast.{}.{}{}", from, to, modifiers), "cast", from,
                              format("<{}{}>", type_of(to), policy)));
  };
  add("", "");
  if (is_exact(*find_format(from), *find_format(to))) return;
  if (!find_format(to)->is_integer())
    add(".sat", ", lastbit::rounding::nearest_even, lastbit::overflow::saturate");
  add(".rz", ", lastbit::rounding::toward_zero");
  add(".ru", ", lastbit::rounding::upward");
  add(".rd", ", lastbit::rounding::downward");
}

}  // namespace

std::vector<Probe> header_probes() {
  std::vector<Probe> probes;
  for (const std::string& name : floats) {
    for (const std::string& other : floats) {
      if (other != name) add_casts(probes, name, other);
    }
    for (const char* whole : {"i32", "u32", "i64", "u64"}) {
      add_casts(probes, name, whole);
      add_casts(probes, whole, name);
    }
    for (const char* function : {"add", "sub", "mul", "div", "fma", "abs", "neg"})
      probes.push_back(probe_of(format("{}.{}", function, name), function, name));
    for (const std::string& function :
         split_words("fmin fmax minnum maxnum minimum maximum minimum_number maximum_number")) {
      if (find_format(name)->width() > 8)
        probes.push_back(probe_of(format("{}.{}", function, name), function, name));
    }
  }
  for (const char* name : {"e4m3fnuz", "e5m2fnuz"}) {
    add_casts(probes, "f32", name);
    add_casts(probes, name, "f32");
  }
  return probes;
}

}  // namespace lastbit
