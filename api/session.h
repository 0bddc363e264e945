// What carries out each request, and what they all start from.
#pragma once

#include "api/api.h"
#include "probes/engine/sweep.h"

namespace lastbit::api {

struct Session {
  const Options& given;
  std::vector<TargetChoice> targets;  // One for each target and compiler.
  SweepOptions options;
  Strings preprocessing;  // -I and -D.
  Report report;

  [[nodiscard]] Seconds timeout_or(double usual) const { return Seconds(given.timeout.value_or(usual)); }
  // The options, with the flags for the user's source too.
  [[nodiscard]] SweepOptions with_preprocessing() const;
  // Marks each result that was not run, and does not matter, as not asked for by name.
  void excuse_unless(const std::function<bool(const Result&)>& matters);
};

// A Python function may compile itself for each new shape.
inline constexpr double python_timeout = 120;

// A subject that a model cannot run is no failure of a command that tries everything.
inline bool unless_beyond_model(const Result& result) { return result.evidence != Evidence::modelled; }

// What --type names; null if it is empty. These two throw InputError.
const Format* format_of_type(const std::string& type);
Specification reference_named(const std::string& as, const std::string& type);

void carry_out(const Survey& request, Session& session);
void carry_out(const Targets& request, Session& session);
void carry_out(const List& request, Session& session);
void carry_out(const Sweep& request, Session& session);
void carry_out(const Check& request, Session& session);
void carry_out(const Explain& request, Session& session);
void carry_out(const Flags& request, Session& session);
void carry_out(const Inspect& request, Session& session);
void carry_out(const Sparse& request, Session& session);
void carry_out(const Solve& request, Session& session);
void carry_out(const Record& request, Session& session);
void carry_out(const Repeat& request, Session& session);
void carry_out(const Diff& request, Session& session);
void carry_out(const Bisect& request, Session& session);
void carry_out(const FindNan& request, Session& session);
void carry_out(const Invariance& request, Session& session);
void carry_out(const Merge& request, Session& session);

}  // namespace lastbit::api
