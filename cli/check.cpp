#include "cli/sweep_arguments.h"

namespace lastbit::cli {

Command check_command() {
  struct Given {
    std::string function;
    std::string id;
    Preprocessing preprocessing;
    SweepArguments shared;
  };
  const auto given = std::make_shared<Given>();
  std::vector<Argument> arguments = given->preprocessing.arguments();
  arguments.insert(
      arguments.begin(),
      {{"FUNCTION", "FILE:FUNCTION", "The function to check, such as convert.h:to_bf16", &given->function,
        true},
       {"--as", "ID", "What it should compute, such as cast.f32.bf16 or exp.f32", &given->id, true}});
  given->shared.add_to(arguments);
  return {"check",
          "Run your own function against MPFR",
          arguments,
          [given](Session& session) {
            const Selection selection = user_probe(given->function, given->id);
            given->shared.run(session, join_words({"check", given->function, "--as", selection.name}),
                              {selection}, {}, given->preprocessing.flags());
          },
          every_shared_option,
          true};
}

}  // namespace lastbit::cli
