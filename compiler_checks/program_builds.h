// A user's program, built and run in a copy of its folder, and remembered for each list of flags.
#pragma once

#include <map>
#include <optional>
#include <vector>
#include "compiler_checks/flag_matrix.h"
#include "support/files.h"

namespace lastbit {

// A scratch copy of the user's project, so that builds leave the original untouched.
class ProjectCopy {
 public:
  // Takes what git does not ignore, or outside git everything. Throws InputError past 20,000 files or 1 GiB.
  explicit ProjectCopy(Path original);

  // A clean copy, always at the same path, so that paths in a program's output do not differ between builds.
  Path refresh() const;  // NOLINT(modernize-use-nodiscard)

 private:
  Path original_;
  std::vector<Path> files_;
  ScratchFolder scratch_;
};

struct ProgramOutcome {
  enum class Kind : std::uint8_t { ran, did_not_build, hung };
  Kind kind = Kind::ran;
  std::string trouble;  // Also of one that ran, and exited with an error.
  Strings lines;        // Such an exit is one more.
  Strings second_run;   // The same, from running the same build again.
  bool has_numbers = false;
  std::string errors;  // The end of its standard error.
};

class ProgramBuilds {
 public:
  explicit ProgramBuilds(const ProgramRequest& request);

  // The user's --flags, then these.
  [[nodiscard]] Strings with_given(const Strings& flags) const;
  const ProgramOutcome& under(const Strings& flags) { return with_exactly(with_given(flags)); }
  const ProgramOutcome& with_exactly(const Strings& flags);
  // A second build with only the user's --flags.
  const ProgramOutcome& control();
  // Whether the build fails when given a flag that no compiler has, as it does if {flags} reaches one.
  bool passes_flags_on();

  // Standard error is compared too, if the first build has no number on standard output and has one there.
  [[nodiscard]] bool reads_errors() const { return reads_errors_.value_or(false); }

 private:
  [[nodiscard]] Finished build(const Strings& flags, const Path& folder) const;
  [[nodiscard]] Strings compared_lines(const Finished& ran) const;
  ProgramOutcome build_and_run(const Strings& flags);

  const ProgramRequest& request_;
  ProjectCopy copy_;
  ScratchFolder compilers_files_;
  std::map<Strings, ProgramOutcome> outcomes_;
  std::optional<ProgramOutcome> control_;
  std::optional<bool> reads_errors_;
};

}  // namespace lastbit
