#include "targets/flag_sets.h"

#include <algorithm>
#include "support/unicode.h"

namespace lastbit {
namespace {

using enum CompilerFamily;
using Families = std::vector<CompilerFamily>;
const Families hosts{gcc, clang};
const Families clangs{clang, clang_cuda, clang_hip};
const Families gpu_clangs{clang_cuda, clang_hip};
const Families all_but_nvidia{gcc, clang, clang_cuda, clang_hip};

struct SetRow {
  Families families;
  const char* name;
  const char* flags;
};

const std::vector<SetRow> set_rows{
    {{nvidia}, "no-fmad", "-fmad=false"},
    {{nvidia}, "ftz", "-ftz=true"},
    {{nvidia}, "no-prec-div", "-prec-div=false"},
    {{nvidia}, "no-prec-sqrt", "-prec-sqrt=false"},
    {{nvidia}, "fast-math", "--use_fast_math"},
    {{nvidia}, "debug", "-G"},
    {all_but_nvidia, "O0", "-O0"},
    {all_but_nvidia, "O1", "-O1"},
    {all_but_nvidia, "O3", "-O3"},
#if defined(__x86_64__)
    {hosts, "x86-64", "-march=x86-64"},
#endif
    {hosts, "native", "-O2 -march=native"},
    {all_but_nvidia, "contract-off", "-ffp-contract=off"},
    {clangs, "contract-on", "-ffp-contract=on"},
    {all_but_nvidia, "contract-fast", "-ffp-contract=fast"},
    {gpu_clangs, "ftz", "-fgpu-flush-denormals-to-zero"},
    {{clang_hip}, "no-ftz", "-fno-gpu-flush-denormals-to-zero"},
    {{clang_hip}, "no-prec-div", "-fno-hip-fp32-correctly-rounded-divide-sqrt"},
    {{clang_hip}, "no-nans", "-fno-honor-nans"},
    {{clang_hip}, "no-ieee", "-fno-honor-nans -mno-amdgpu-ieee"},
    {{clang_hip}, "unsafe-atomics", "-munsafe-fp-atomics"},
    {all_but_nvidia, "finite-math", "-ffinite-math-only"},
    {all_but_nvidia, "no-signed-zeros", "-fno-signed-zeros"},
    {all_but_nvidia, "reciprocal", "-freciprocal-math"},
    {all_but_nvidia, "associative", "-fassociative-math -fno-signed-zeros -fno-trapping-math"},
    {all_but_nvidia, "fast-math", "-ffast-math"},
};

struct Umbrella {
  Families families;
  Strings spellings;
  const char* parts;
};

// On a host, the umbrella also links start-up code that turns flushing on. -l: links that object alone.
const std::vector<Umbrella> umbrellas{
    {{nvidia},
     {"--use_fast_math", "-use_fast_math"},
     "-ftz=true -prec-div=false -prec-sqrt=false -fmad=true"},
    {all_but_nvidia, {"-Ofast"}, "-O3 -ffast-math"},
    {{gcc},
     {"-ffast-math"},
     "-funsafe-math-optimizations -ffinite-math-only -fno-math-errno -fcx-limited-range"},
    {clangs,
     {"-ffast-math"},
     "-funsafe-math-optimizations -ffinite-math-only -fno-math-errno -ffp-contract=fast"},
    {{gcc},
     {"-funsafe-math-optimizations"},
     "-l:crtfastmath.o -fno-signed-zeros -fno-trapping-math -freciprocal-math -fassociative-math"},
    {{clang},
     {"-funsafe-math-optimizations"},
     "-l:crtfastmath.o -fno-signed-zeros -fno-trapping-math -freciprocal-math -fassociative-math "
     "-fapprox-func"},
    {gpu_clangs,
     {"-funsafe-math-optimizations"},
     "-fno-signed-zeros -freciprocal-math -fassociative-math -fapprox-func"},
};

// Where flags act together, the earliest row names the change: the later ones only clear its way.
const std::vector<std::pair<Strings, CauseKind>> effects{
    {{"-ftz=true", "--ftz=true", "-l:crtfastmath.o", "-mdaz-ftz", "-fgpu-flush-denormals-to-zero",
      "-fno-gpu-flush-denormals-to-zero"},
     CauseKind::flush_to_zero},
    {{"-prec-div=false", "--prec-div=false", "-freciprocal-math", "-mrecip",
      "-fno-hip-fp32-correctly-rounded-divide-sqrt"},
     CauseKind::approximate_division},
    {{"-prec-sqrt=false", "--prec-sqrt=false", "-fapprox-func"}, CauseKind::approximate_function},
    {{"-fassociative-math"}, CauseKind::reassociation},
    {{"-mfpmath=387", "-fexcess-precision=16", "-fexcess-precision=standard"}, CauseKind::excess_precision},
    {{"-ffinite-math-only", "-fno-honor-nans"}, CauseKind::nan_handling},
    {{"-fno-signed-zeros"}, CauseKind::signed_zero},
};

bool among(const Families& families, CompilerFamily family) {
  return std::ranges::find(families, family) != families.end();
}

FlagSet parse_definition(const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::string name(trim(text.substr(0, equals)));
  if (equals == std::string::npos || name.empty() || name.starts_with('-') || name == "default" ||
      name.find_first_of(" \t") != std::string::npos) {
    throw InputError(
        "'{}' is not NAME=FLAGS, such as strict='-O2 -ffp-contract=off', with a name other than default",
        text);
  }
  Strings flags = split_words(text.substr(equals + 1));
  // The quotes may have come along, around all the flags at once.
  if (flags.size() == 1 && contains(flags[0], " -")) flags = split_words(flags[0]);
  return {name, flags};
}

}  // namespace

std::vector<FlagSet> built_in_flag_sets(CompilerFamily family) {
  std::vector<FlagSet> sets{{"default", {}}};
  for (const SetRow& row : set_rows) {
    if (among(row.families, family)) sets.push_back({row.name, split_words(row.flags)});
  }
  return sets;
}

void FlagSetChoice::choose(const std::string& text) {
  if (contains(text, "=") || text.starts_with('-')) {
    own.push_back(parse_definition(text));
    return append_once(names, own.back().name);
  }
  Strings known{"default"};
  for (const SetRow& row : set_rows) known.emplace_back(row.name);
  for (const FlagSet& set : own) known.push_back(set.name);
  if (!contains(known, text)) {
    throw InputError(
        "unknown flag set '{}'.{} 'lastbit list flags' shows them all, and NAME=FLAGS defines one.", text,
        did_you_mean(text, known));
  }
  append_once(names, text);
}

void FlagSetChoice::define(const std::string& file_text, const std::string& file_name) {
  int number = 0;
  for (const std::string& line : lines_of(as_utf8(file_text))) {
    ++number;
    const std::string content(
        trim(line.substr(0, line.starts_with('#') ? 0 : std::min(line.find(" #"), line.find("\t#")))));
    try {
      if (!content.empty()) own.push_back(parse_definition(content));
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", file_name, number, error.what());
    }
  }
}

std::vector<FlagSet> FlagSetChoice::resolve(CompilerFamily family) const {
  std::vector<FlagSet> sets = built_in_flag_sets(family);
  for (const FlagSet& set : own) {
    std::erase_if(sets, [&](const FlagSet& other) { return other.name == set.name; });
    sets.push_back(set);
  }
  if (!names.empty()) std::erase_if(sets, [&](const FlagSet& set) { return !contains(names, set.name); });
  if (sets.empty()) {
    throw InputError("the flag set {} is for another compiler; see 'lastbit list flags'", join(names, ", "));
  }
  return sets;
}

Strings expansion_of(CompilerFamily family, const std::string& flag) {
  for (const Umbrella& umbrella : umbrellas) {
    if (!among(umbrella.families, family) || !contains(umbrella.spellings, flag)) continue;
    Strings parts{flag};
    for (const std::string& part : split_words(umbrella.parts)) append(parts, expansion_of(family, part));
    return parts;
  }
  return {flag};
}

CauseKind documented_effect(CompilerFamily family, const Strings& flags) {
  for (const auto& [spellings, kind] : effects) {
    // Together with others, these two only clear the way for something else.
    const bool enables = kind == CauseKind::nan_handling || kind == CauseKind::signed_zero;
    if (std::ranges::find_first_of(flags, spellings) != flags.end() && (!enables || flags.size() == 1))
      return kind;
  }
  // Beyond its parts, all that NVIDIA's umbrella does is to swap functions for their fast intrinsics.
  const bool nvidia_umbrella =
      family == nvidia && flags.size() == 1 && expansion_of(family, flags[0]).size() > 1;
  return nvidia_umbrella ? CauseKind::approximate_function : CauseKind::unknown;
}

std::string no_contraction_flag(CompilerFamily family) {
  return family == nvidia ? "-fmad=false" : "-ffp-contract=off";
}

Strings without_contraction(CompilerFamily family, Strings flags) {
  std::erase_if(flags, [](const std::string& flag) {
    return flag.starts_with("-ffp-contract=") || flag.starts_with("-fmad=") || flag.starts_with("--fmad=");
  });
  return joined(flags, {no_contraction_flag(family)});
}

}  // namespace lastbit
