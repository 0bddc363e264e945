// A result's fields in plain words, for the terminal and the HTML page alike.
#pragma once

#include <string>

#include "reports/model/result.h"

namespace lastbit {

// "FMA contraction", for the kind that the JSON calls "contraction".
std::string phrase_for(CauseKind kind);
// The phrase for each kind among the result's causes, without repeats.
Strings cause_phrases(const Result& result);
// "confirmed", "reproduced": short enough for a table.
std::string phrase_for(Basis basis);
// How the cause is known, as a sentence. Empty if nothing supports it.
std::string evidence_sentence(const Result& result, const Cause& cause);
// "step 0, backward, layers.3.mlp, aten::mm". These three are empty where nothing is known.
std::string place_text(const DriftDetails& launch);
std::string size_text(const DriftDetails& drift);
std::string echoes_text(const DriftDetails& drift);
// "522 inputs". Empty if the cause has no count.
std::string affected_text(const Result& result, const Cause& cause);
// The behaviour without what the id or the summary has said already. It may be empty.
std::string behaviour_text(const Result& result);
// With a capital, unless it opens with code, and a full stop. Empty stays empty.
std::string as_sentence(const std::string& clause);

// "DeviceScanKernel", for "void cub::DeviceScanKernel<Policy, float*>(float*, int)".
std::string short_name(const std::string& demangled);
// Shortens each kernel's name, unless another kernel of the report would get the same one.
Report with_short_names(Report report);

// What was run, and where and how, for a person.
std::string heading_of(const Result& result);
// Where a function that fails is within its bound. Each of these is empty if there is nothing to say.
std::string holds_text(const Result& result);
std::string largest_errors_text(const Result& result);

// A sentence for each thing in one target's survey that a programmer would not expect.
Strings surprises_in(const std::vector<Result>& results);

}  // namespace lastbit
