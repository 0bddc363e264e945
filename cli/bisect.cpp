#include "drift/bisect/bisect.h"

#include "cli/program_options.h"
#include "reports/text/results.h"
#include "support/errors.h"

namespace lastbit::cli {

Command bisect_command() {
  const auto request = std::make_shared<drift::BisectRequest>();
  const auto given = std::make_shared<ProgramArguments>();
  return {"bisect", "Find the commit, the kernel and the line at which a program's output changed",
          given->arguments(
              {{"GOOD", "", "A commit with the old output", &request->good, true},
               {"BAD", "", "A later commit with the new output", &request->bad, true},
               {"--build", "CMD", "A shell command that builds it; with {flags}, the cause is confirmed",
                &request->build, true},
               {"--run", "CMD", "A shell command that runs it; its output is compared", &request->run, true}},
              "How many runs must agree at each end. Default: 3"),
          [request, given](Session& session) {
            if (session.targets().size() > 1)
              throw InputError("bisect takes one --target and one --compiler");
            request->flags = session.sweep_options().flags;
            request->outputs = given->outputs;
            request->data = given->data.options();
            request->runs = given->runs_or(request->runs);
            request->limit = session.timeout_or(request->limit);
            request->target = session.targets().front();
            request->progress = session.sweep_options().supervision.on_progress;
            drift::bisect(*request, session.report());
            session.finish(to_text);
          },
          /*uses=*/{"--target", "--compiler", "--flags", "--timeout"}};
}

}  // namespace lastbit::cli
