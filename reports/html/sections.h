// The parts of the page. Each is empty if the report has nothing for it.
#pragma once

#include <optional>

#include "reports/html/markup.h"
#include "reports/model/result.h"

namespace lastbit::html {

Markup findings(const Report& report);
Markup matrices(const Report& report);
Markup mismatch_maps(const Report& report);
Markup error_charts(const Report& report);
Markup sum_trees(const Report& report);
Markup reproducibility(const Report& report);
Markup diverging_launches(const Report& report);
Markup module_charts(const Report& report);

// The witness's inputs, what it got and what was expected, with the fields of each number marked.
Markup witness_table(const Result& result, const Witness& witness);

// Empty unless the text is that format's bits.
std::optional<Value> value_in(const Format* format, const std::string& text);

bool is_finding(const Result& result);
// The id of a finding's element. The result must be one of the report's `results`.
std::string anchor_of(const Report& report, const Result& result);
Markup badge(Verdict verdict, const std::string& text = "");
Markup with_class(const char* name, const std::string& style, const Markup& contents);

}  // namespace lastbit::html
