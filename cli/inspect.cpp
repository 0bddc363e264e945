#include "compiler_checks/inspect.h"

#include "cli/session.h"
#include "reports/text/listing.h"
#include "reports/text/results.h"

namespace lastbit::cli {

Command inspect_command() {
  struct Given {
    std::string file;
    std::string other;
    std::string other_flags;
    std::string kernel = "*";
    Preprocessing preprocessing;
  };
  const auto given = std::make_shared<Given>();
  std::vector<Argument> arguments = given->preprocessing.arguments();
  arguments.insert(
      arguments.begin(),
      {{"FILE", "FILE",
        "Source, PTX, LLVM IR, a cubin, an AMD code object, an object, an executable or a library",
        &given->file, true},
       {"OTHER", "FILE", "A second build to compare with the first", &given->other},
       {"--other-flags", "'FLAGS'", "More flags for the second build of a source; OTHER defaults to FILE",
        &given->other_flags},
       {"--kernel", "GLOB", "Only the kernels or functions with this in their name", &given->kernel}});
  return {"inspect", "Floating-point instructions by source line, or how two builds differ", arguments,
          [given](Session& session) {
            const std::vector<TargetChoice>& targets = session.targets();
            const SweepOptions& options = session.sweep_options();
            if (targets.size() > 2 || !options.flag_sets.names.empty()) {
              throw InputError(
                  "inspect compares at most two targets or compilers, and takes --flags and --other-flags, "
                  "not --flag-set");
            }
            Inspected first{given->file, targets.front(), options.flags, given->kernel};
            append(first.flags, given->preprocessing.flags());
            std::optional<Inspected> second;
            if (!given->other.empty() || !given->other_flags.empty() || targets.size() == 2) {
              second = {given->other.empty() ? given->file : given->other, targets.back(), first.flags,
                        given->kernel, true};
              first.is_compared = true;
              first.with_host_code = given->kernel == "*" && first.target.kind == TargetKind::automatic;
              append(second->flags, split_words(given->other_flags));
            }
            inspect(first, second, session.report());
            session.finish(second ? to_text : listing_text);
          },
          /*uses=*/{"--target", "--compiler", "--flags"}};
}

}  // namespace lastbit::cli
