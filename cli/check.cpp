#include "cli/session.h"
#include "probes/disagreements.h"
#include "reports/targets_text.h"

namespace lastbit::cli {

Command check_command() {
  struct Given {
    std::string function;
    std::string id;
    Preprocessing preprocessing;
    UlpBound bound;
  };
  const auto given = std::make_shared<Given>();
  std::vector<Argument> arguments = given->preprocessing.arguments();
  arguments.insert(
      arguments.begin(),
      {{"FUNCTION", "FILE:FUNCTION", "The function to check, such as convert.h:to_bf16", &given->function,
        true},
       {"--as", "ID", "What it should compute, such as cast.f32.bf16 or exp.f32", &given->id, true},
       given->bound.argument()});
  return {"check", "Run your own function against MPFR", arguments, [given](Session& session) {
            const Selection selection = user_probe(given->function, given->id);
            const Strings preprocessing = given->preprocessing.flags();
            session.for_each_run([&](const TargetChoice& target, SweepOptions options) {
              append(options.flags, preprocessing);
              options.max_ulp = given->bound.value();
              sweep(target, {selection}, options, session.report());
            });
            SweepOptions options = session.sweep_options();
            append(options.flags, preprocessing);
            find_disagreements(session.targets(), {selection}, {}, options, session.report());
            session.finish(sweep_text);
          }};
}

}  // namespace lastbit::cli
