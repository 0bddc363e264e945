#include "probes/engine/permits.h"

#include <map>

namespace lastbit {
namespace {

struct FlagRule {
  Strings grants;
  Strings revokes;
  std::vector<Situation> situations;
};

const std::vector<FlagRule>& flag_rules() {
  using enum Situation;
  static const std::vector<FlagRule> rules{
      {{"-ffast-math", "-Ofast", "-ffp-model=fast", "-ffp-model=aggressive"},
       {"-fno-fast-math"},
       {nan, infinite, zero_sign}},
      {{"-ffinite-math-only"}, {"-fno-finite-math-only"}, {nan, infinite}},
      {{"-fno-honor-nans"}, {"-fhonor-nans"}, {nan}},
      {{"-fno-honor-infinities"}, {"-fhonor-infinities"}, {infinite}},
      {{"-fno-signed-zeros", "-funsafe-math-optimizations"}, {"-fsigned-zeros"}, {zero_sign}},
      {{"-ffast-math", "-Ofast", "-ffp-model=fast", "-ffp-model=aggressive", "-funsafe-math-optimizations",
        "--use_fast_math", "-use_fast_math", "-fapprox-func"},
       {"-fno-fast-math"},
       {approximate_division, approximate_root, approximate_function}},
      {{"-fgpu-approx-transcendentals", "-fcuda-approx-transcendentals"}, {}, {approximate_function}},
      {{"-prec-div=false", "--prec-div=false", "-freciprocal-math"},
       {"-prec-div=true", "--prec-div=true"},
       {approximate_division}},
      {{"-prec-sqrt=false", "--prec-sqrt=false"},
       {"-prec-sqrt=true", "--prec-sqrt=true"},
       {approximate_root}},
      {{"-fno-hip-fp32-correctly-rounded-divide-sqrt"},
       {"-fhip-fp32-correctly-rounded-divide-sqrt"},
       {approximate_division, approximate_root}},
      // On the host these link start-up code that turns flushing on, which no later flag reliably undoes.
      {{"-ffast-math", "-Ofast", "-ffp-model=fast", "-ffp-model=aggressive", "-funsafe-math-optimizations",
        "-mdaz-ftz", "--use_fast_math", "-use_fast_math", "-ftz=true", "--ftz=true",
        "-fgpu-flush-denormals-to-zero", "-fcuda-flush-denormals-to-zero"},
       {"-ftz=false", "--ftz=false", "-fno-gpu-flush-denormals-to-zero"},
       {subnormal}},
  };
  return rules;
}

}  // namespace

std::vector<Permit> permits_of(const Strings& flags) {
  std::map<Situation, std::string> granted;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const bool takes_value =
        (flags[i].ends_with("-ftz") || flags[i].ends_with("-prec-div") || flags[i].ends_with("-prec-sqrt")) &&
        i + 1 < flags.size() && !flags[i + 1].starts_with('-');
    const std::string flag = takes_value ? flags[i] + "=" + flags[i + 1] : flags[i];
    for (const FlagRule& rule : flag_rules()) {
      for (const Situation situation : rule.situations) {
        if (contains(rule.grants, flag)) granted[situation] = flag;
        if (contains(rule.revokes, flag)) granted.erase(situation);
      }
    }
  }
  std::vector<Permit> permits;
  permits.reserve(granted.size());
  for (const auto& [situation, flag] : granted) permits.push_back({situation, flag + " permits it", flag});
  return permits;
}

std::string flush_remedy(const Result& result, const std::string& in_source) {
  for (const Permit& permit : permits_of(split_words(result.flags.value_or("")))) {
    if (permit.situation == Situation::subnormal)
      return "build without " + permit.flag + ", which flushes subnormals";
  }
  return in_source;
}

}  // namespace lastbit
