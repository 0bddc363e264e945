#include "drift/programs/record.h"

#include "cli/session.h"
#include "reports/text/results.h"

namespace lastbit::cli {

Command record_command() {
  struct Given {
    std::string file;
    Strings words;
  };
  const auto given = std::make_shared<Given>();
  return {"record",
          "Run a CUDA program, and keep a record of each launch and copy for diff",
          {{"-o", "FILE", "The recording to write", &given->file, true},
           {"PROGRAM", "", "After --, the program and its arguments", &given->words, true}},
          [given](Session& session) {
            drift::record({.words = given->words,
                           .limit = session.timeout_or(Seconds(1e9)),
                           .streams = session.prints_json() ? Streams::ours_but_output : Streams::ours},
                          given->file, session.report());
            session.finish(to_text);
          },
          /*uses=*/{"--timeout"}};
}

}  // namespace lastbit::cli
