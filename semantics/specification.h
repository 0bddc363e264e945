// Ids, such as cast.f32.e4m3fn.sat, fmin.f16 and sin.f32, and the rules that they name.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "semantics/cast_rule.h"
#include "semantics/comparison_rule.h"
#include "semantics/function_rule.h"
#include "semantics/minmax_rule.h"

namespace lastbit {

using Specification = std::variant<CastRule, MinMaxRule, FunctionRule, ComparisonRule>;

// Modifiers may come in either order, and .rn may be spelled out.
std::optional<Specification> try_parse_id(std::string_view id);
// Throws InputError, suggesting the nearest id.
Specification parse_id(std::string_view id);

// What --as and --type ask for: an id, or an expression or the name of a function with a format that may be
// empty. Throws InputError.
Specification parse_reference(std::string_view as, std::string_view type);

// The one spelling that reports use.
std::string id_of(const Specification& specification);

const Format& input_format(const Specification& specification);
const Format& output_format(const Specification& specification);
int operand_count(const Specification& specification);

// The id with common other names of formats (fp16, half, int32) replaced, as an aid to suggestions.
std::string with_usual_names(std::string_view id);

LASTBIT_SENT_AS_TEXT(Specification, id_of(item), parse_id(text))

}  // namespace lastbit
