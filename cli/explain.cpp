#include "causes/explain.h"

#include "cli/session.h"
#include "reports/text/results.h"

namespace lastbit::cli {

Command explain_command() {
  const auto question = std::make_shared<Question>();
  return {
      "explain",
      "Which evaluation of an expression gives these bits",
      {{"EXPR", "", "A C expression, such as 'a*b + c*d'", &question->expression, true},
       {"VALUES", "NAME=VALUE", "Each variable: a decimal, a hex float, bits such as 0x3f800000, nan or inf",
        &question->assignments},
       {"--got", "VALUE...", "The results that were observed", &question->observed, true},
       {"--type", "FORMAT",
        "Of the variables: f16, bf16, f32 or f64. Default: f32, or f64 for 64-bit patterns",
        &question->type}},
      [question](Session& session) {
        session.report().results = explain(*question);
        session.finish(to_text);
      },
      /*uses=*/{}};
}

}  // namespace lastbit::cli
