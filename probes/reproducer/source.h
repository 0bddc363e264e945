// The text of a reproducer, and the command that builds it.
#pragma once

#include <optional>
#include <string>

#include "probes/formula.h"
#include "probes/probe.h"
#include "reports/result.h"

namespace lastbit {

struct ReproducerSource {
  std::string file;  // The program's name, with an ending.
  Strings build;
  std::string command;  // Builds it and runs it.
  std::string text;
};

// The result is of the probe, or else of the formula. `machine` is the record of its target.
ReproducerSource reproducer_source(const std::string& program, const Result& result,
                                   const TargetRecord& machine, const Probe* probe, const Formula* formula);

}  // namespace lastbit
