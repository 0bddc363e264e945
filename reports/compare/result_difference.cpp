#include "reports/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>

#include "reports/json/json.h"

namespace lastbit {
namespace {

Strings sorted(Strings list) {
  std::ranges::sort(list);
  return list;
}

// Every input for which the result says what came out.
std::vector<Witness> known_outputs(const Result& result) {
  std::vector<Witness> all = result.witnesses;
  const auto& function = result.as<FunctionDetails>();
  if (function.worst) all.push_back(*function.worst);
  all.insert(all.end(), function.specials.begin(), function.specials.end());
  return all;
}

bool holds_witness(const std::vector<Witness>& witnesses, const Witness& wanted) {
  return std::ranges::any_of(witnesses, [&](const Witness& witness) {
    return witness.inputs == wanted.inputs && witness.got == wanted.got;
  });
}

std::string operands_of(const Strings& bits) {
  return bits.size() == 1 ? bits[0] : "(" + join(bits, ", ") + ")";
}

std::string output_text(const Witness& witness) {
  return witness.inputs.empty() ? witness.got : operands_of(witness.inputs) + " giving " + witness.got;
}

// Describes the first range of inputs whose count of mismatches differs between the two results.
std::string moved_mismatches(const std::vector<Region>& before, const std::vector<Region>& after) {
  for (const auto& [own, other, verb] : {std::tuple{&after, &before, "are now"}, {&before, &after, "were"}}) {
    for (const Region& region : *own) {
      if (region.mismatches == 0 || std::ranges::count(*other, region) != 0) continue;
      return fmt::format("the mismatches lie elsewhere: there {} {} from {} to {}", verb,
                         with_commas(region.mismatches), operands_of(region.from), operands_of(region.to));
    }
  }
  return "";
}

// The parts of a digest are joined by '+', and a later release may add one.
std::size_t parts_of_digest(const Result& result) {
  return result.digest.empty() ? 0 : split(result.digest, '+').size();
}

bool have_digests(const Result& before, const Result& after) {
  return !before.digest.empty() && !after.digest.empty();
}

class Differences {
 public:
  Differences(const Result& before, const Result& after) : before_(before), after_(after) {}

  // What does not depend on which inputs were drawn, or on the order of a GPU's threads.
  void in_outcome() {
    const auto quoted = [](const std::string& text) { return text.empty() ? text : '"' + text + '"'; };
    note("the verdict", name_of(before_.verdict), name_of(after_.verdict));
    // The same bits mean the same behaviour, however a release words it.
    if (found.empty() && !digests_agree(before_, after_) && !is_reworded_since_first_release(before_, after_))
      note("the behaviour", quoted(before_.behaviour), quoted(after_.behaviour));

    if (found.empty() && !is_diagnosed_anew())
      note("the cause", join(sorted(kinds_of(before_)), ", "), join(sorted(kinds_of(after_)), ", "));
    note("the value", before_.as<ExplainDetails>().got, after_.as<ExplainDetails>().got);
    note("the commit", before_.as<DriftDetails>().commit, after_.as<DriftDetails>().commit);
  }

  void in_counts() {
    if (!after_.inputs.empty()) note_count("the number of inputs", before_.checked, after_.checked);
    note_count("the number of mismatches", before_.mismatches, after_.mismatches);
    if (!before_.is<FunctionDetails>() || !after_.is<FunctionDetails>()) return;
    const auto& was = before_.as<FunctionDetails>();
    const auto& is = after_.as<FunctionDetails>();
    note("the largest error", ulps_text(was.max_ulp) + " ULP", ulps_text(is.max_ulp) + " ULP");
    if (found.empty())
      note("the correctly rounded share", fmt::format("{}", was.correctly_rounded),
           fmt::format("{}", is.correctly_rounded));
  }

  void in_bits() {
    if (digests_agree(before_, after_)) return;
    if (have_digests(before_, after_))
      found.emplace_back(after_.evidence == Evidence::read_from_code && !after_.kernel.empty()
                             ? "its code computes something else"
                             : "some of its output bits are different");
    const std::string moved =
        moved_mismatches(before_.as<SweepDetails>().regions, after_.as<SweepDetails>().regions);
    if (!moved.empty() && before_.is<SweepDetails>()) found.push_back(moved);
    if (!have_digests(before_, after_)) in_samples_of_the_bits();
  }

  Strings found;

 private:
  void note(std::string_view what, const std::string& was, const std::string& is) {
    if (was != is)
      found.push_back(fmt::format("{} is now {}, and was {}", what, is.empty() ? "none" : is,
                                  was.empty() ? "none" : was));
  }

  void note_count(std::string_view what, std::optional<std::uint64_t> was, std::optional<std::uint64_t> is) {
    if (was && is) note(what, with_commas(*was), with_commas(*is));
  }

  // Another release may name the causes of the very same bits otherwise.
  [[nodiscard]] bool is_diagnosed_anew() const {
    if (before_.digest.empty() == after_.digest.empty()) return digests_agree(before_, after_);
    return before_.mismatches == after_.mismatches &&
           std::ranges::all_of(before_.witnesses, [&](const Witness& witness) {
             return holds_witness(after_.witnesses, witness);
           });
  }

  // Compares the examples and errors, which are all that both results hold when one has no digest.
  void in_samples_of_the_bits() {
    const std::vector<Witness> now = known_outputs(after_);
    // The witnesses of a listing are instructions, and the inputs of an explanation come in any order.
    const bool has_outputs = !before_.is<ListingDetails>() && !before_.is<ExplainDetails>();
    note("the exact value", before_.as<ExplainDetails>().exact, after_.as<ExplainDetails>().exact);
    for (const Witness& witness : known_outputs(before_)) {
      if (found.empty() && has_outputs && !witness.got.empty() && !holds_witness(now, witness))
        found.push_back(fmt::format("it no longer shows {}", output_text(witness)));
    }
    if (found.empty() && before_.as<FunctionDetails>().binades != after_.as<FunctionDetails>().binades)
      found.emplace_back("the largest error changed for inputs of some exponent");
    note("the code", join(sorted(before_.as<ListingDetails>().instructions), " "),
         join(sorted(after_.as<ListingDetails>().instructions), " "));
    if (found.empty())
      note_count("the first difference", before_.as<DriftDetails>().first, after_.as<DriftDetails>().first);
    if (found.empty())
      note_count("the largest distance in ULPs", before_.as<DriftDetails>().max_steps,
                 after_.as<DriftDetails>().max_steps);
  }

  const Result& before_;
  const Result& after_;
};

}  // namespace

bool digests_agree(const Result& before, const Result& after) {
  const auto leads = [](const Result& one, const Result& other) {
    return (other.digest + "+").starts_with(one.digest + "+");
  };
  return have_digests(before, after) && (leads(before, after) || leads(after, before));
}

bool holds_fewer_bits(const Result& one, const Result& other) {
  return parts_of_digest(one) < parts_of_digest(other);
}

Strings differences_between(const Result& before, const Result& after, bool same_samples) {
  Differences differences(before, after);
  differences.in_outcome();
  if (!same_samples) return differences.found;
  // What varies from run to run has no counts to hold, and a digest only of what does not vary.
  const bool varies = before.distinct > 1U || after.distinct > 1U;
  if (!varies) differences.in_counts();
  if (differences.found.empty() && (!varies || have_digests(before, after))) differences.in_bits();
  return differences.found;
}

std::vector<Witness> witnesses_of_change(const Result& before, const Result& after) {
  if (before.distinct > 1U || after.distinct > 1U) return {};  // Its witnesses are others on every run.
  std::vector<Witness> direct;
  std::vector<Witness> others;
  const std::vector<Witness> old = known_outputs(before);
  for (const Witness& witness : known_outputs(after)) {
    if (holds_witness(old, witness)) continue;
    const auto same_input = std::ranges::find(old, witness.inputs, &Witness::inputs);
    if (same_input == old.end() || witness.inputs.empty()) {
      append_once(others, witness);
    } else {
      append_once(direct, {witness.inputs, witness.got, same_input->got,
                           fmt::format("{} now gives {}, and gave {} in the baseline",
                                       operands_of(witness.inputs), witness.got, same_input->got)});
    }
  }
  const Strings& were = before.as<DriftDetails>().numbers;
  const Strings& are = after.as<DriftDetails>().numbers;
  if (const auto [was, is] = std::ranges::mismatch(were, are); was != were.end() && is != are.end()) {
    direct.push_back({.got = *is,
                      .expected = *was,
                      .text = fmt::format("number {} is now {}, and was {} in the baseline",
                                          is - are.begin() + 1, *is, *was)});
  }
  direct.insert(direct.end(), others.begin(), others.end());
  return direct;
}

std::vector<Cause> changed_causes(const Result& before, const Result& after) {
  std::vector<Cause> causes;
  for (const Cause& cause : after.causes) {
    const auto same = [&](const Cause& old) {
      if (before.distinct > 1U || after.distinct > 1U) return old.kind == cause.kind;
      return old.kind == cause.kind && old.count == cause.count &&
             (!cause.witness || !old.witness || holds_witness({*old.witness}, *cause.witness));
    };
    if (std::ranges::none_of(before.causes, same)) causes.push_back(cause);
  }
  for (Cause cause : before.causes) {
    if (std::ranges::count(after.causes, cause.kind, &Cause::kind) != 0) continue;
    cause.detail = "it was in the baseline, and is gone now: " + cause.detail;
    cause.remedy.clear();
    causes.push_back(cause);
  }
  for (Cause& cause : causes) cause.allowed_by.clear();
  return causes;
}

}  // namespace lastbit
