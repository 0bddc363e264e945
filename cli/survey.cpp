#include "cli/session.h"
#include "reports/survey_text.h"

namespace lastbit::cli {

Command survey_command() {
  return {"survey", "What this machine does with NaNs, zeros and casts", {}, [](Session& session) {
            SweepOptions options = session.sweep_options();
            options.brief = true;
            for (const TargetChoice& target : session.targets()) {
              sweep(target, {survey_probes()}, options, session.report());
            }
            session.finish(survey_text);
          }};
}

}  // namespace lastbit::cli
