#include "support/python.h"

#include "support/cache.h"

namespace lastbit {

std::span<const EmbeddedFile> python_sources_text();

Strings ask_python(const Strings& question) {
  if (!python_link) throw InputError("this command does not take a Python function");
  Strings answer = python_link(question);
  const std::string outcome = answer.at(0);
  answer.erase(answer.begin());
  if (outcome == "refused") throw InputError(answer.at(0));
  if (outcome == "unavailable") throw Unavailable(answer.at(0));
  if (outcome == "raised") throw Raised(answer.at(0));
  return answer;
}

Command python_worker() {
  const std::string chosen = environment_variable("LASTBIT_PYTHON");
  const std::optional<Path> python = find_program(chosen.empty() ? "python3" : chosen);
  if (!python)
    throw Unavailable("{} was not found; set LASTBIT_PYTHON to the interpreter that has your packages",
                      chosen.empty() ? "python3" : chosen);
  return {.words = {*python, "-c",
                    "import sys; sys.path.insert(0, sys.argv.pop()); from lastbit import _engine; "
                    "del sys.path[0]; _engine.be_worker()",
                    unpack(python_sources_text()) / "python"},
          .environment = {"LASTBIT_EXECUTABLE=" + helper_path("lastbit").string()}};
}

}  // namespace lastbit
