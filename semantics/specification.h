// Ids, such as cast.f32.e4m3fn.sat, fmin.f16 and sin.f32, and the rules that they name.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "semantics/cast_rule.h"
#include "semantics/function_rule.h"
#include "semantics/minmax_rule.h"

namespace lastbit {

using Specification = std::variant<CastRule, MinMaxRule, FunctionRule>;

// Modifiers may come in either order, and .rn may be spelled out.
std::optional<Specification> try_parse_id(std::string_view id);
// Throws InputError, suggesting the nearest id.
Specification parse_id(std::string_view id);

// The one spelling that reports use.
std::string id_of(const Specification& specification);

const Format& input_format(const Specification& specification);
const Format& output_format(const Specification& specification);
int operand_count(const Specification& specification);

// The id with common other names of formats (fp16, half, int32) replaced, as an aid to suggestions.
std::string with_usual_names(std::string_view id);

LASTBIT_SENT_AS_TEXT(Specification, id_of(item), parse_id(text))

}  // namespace lastbit
