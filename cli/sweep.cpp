#include "cli/session.h"
#include "reports/text_report.h"

namespace lastbit::cli {

Command sweep_command() {
  struct Given {
    Strings patterns;
    std::string subject = "*";
  };
  const auto given = std::make_shared<Given>();
  return {"sweep",
          "Run built-in probes against MPFR",
          {{"PATTERN", "", "An id such as fmin.f32, or a glob such as 'cast.f32.*'", &given->patterns, true},
           {"--subject", "GLOB", "Only the subjects with this name, such as fminf", &given->subject}},
          [given](Session& session) {
            const std::vector<Selection> selections = select_probes(given->patterns, given->subject);
            for (const TargetChoice& target : session.targets()) {
              sweep(target, selections, session.sweep_options(), session.report());
            }
            session.finish(to_text);
          }};
}

}  // namespace lastbit::cli
