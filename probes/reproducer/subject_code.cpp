// The part of a reproducer that the subject's compiler sees.
#include <fmt/core.h>

#include "probes/reproducer/finding.h"
#include "probes/reproducer/standalone.h"

namespace lastbit::reproducer {
namespace {

using fmt::format;

// Each defines In, and `subject` over operands of that type.
std::string built_in_text(const Probe& probe, int arguments) {
  std::string text;
  for (const std::string& header : probe.headers) text += format("#include <{}>\n", header);
  if (mentions(probe.expression, "shift_and_round Folded<"))
    text += "#include <subjects/built_in/common.h>\n";
  if (contains(text, "subjects/built_in/"))
    text += "namespace lastbit::subjects {}\nusing namespace lastbit::subjects;\n";
  return text + format("using In = {};\nLASTBIT_INLINE auto subject(In {}) {{ return {}; }}\n", probe.type,
                       replaced(operands_text(arguments), " ", " In "), probe.expression);
}

std::string formula_text(const Formula& formula) {
  const char* both = "template <class T>\nstruct Both {\n  T first, second;\n};\n";
  return format("#include <{}>\n{}using T = {};\nusing In = T;\n{}\n", formula.header,
                contains(formula.code, "Both<") ? both : "", formula.type,
                replaced(formula.code, "NAME", "subject"));
}

// The type that an overloaded function or a template is called with.
std::string usual_type(const Format& in, const std::string& text) {
  if (in == formats::f64) return "double";
  if (in == formats::f32 || in == formats::tf32) return "float";
  if (in == formats::f16 && mentions(text, "__half _Float16"))
    return contains(text, "__half") ? "__half" : "_Float16";
  if (in == formats::bf16 && contains(text, "__nv_bfloat16")) return "__nv_bfloat16";
  const char* sign = in.is_integer() && in.is_signed ? "" : "unsigned ";
  return sign +
         std::string(in.bytes() == 8 ? "long long" : std::array{"char", "short", "int"}.at(in.bytes() / 2));
}

constexpr const char* deduction = R"(
// The type of the first parameter; for a template or an overloaded name, the usual one.
struct FirstParameter {{
  template <class Result, class T, class... More>
  LASTBIT_INLINE static auto of(Result (*)(T, More...)) -> T (*)();
}};
template <class T>
LASTBIT_INLINE auto first_parameter(int) -> decltype(T::of(&{0})());
template <class T>
LASTBIT_INLINE {1} first_parameter(long);
template <class T>
LASTBIT_INLINE T plain_type(T);
using In = decltype(plain_type(first_parameter<FirstParameter>(0)));
)";

// A packed cast takes its lanes in one parameter or in two.
constexpr const char* packed_call = R"(template <class T>
LASTBIT_INLINE auto subject(T* x, int i) {{
  if constexpr (requires {{ {0}(x[i]); }}) return {0}(x[i]);
  else return {0}(x[2 * i], x[2 * i + 1]);
}}
)";

std::string users_text(const Probe& probe, const Strings& flags, Platform platform, bool is_clang) {
  std::string own = standalone(include_line(probe.file), flags, platform == Platform::nvrtc);
  if (contains(own, " main(")) own = "#define main unused_main\n" + own + "#undef main\n";
  if (is_clang && platform != Platform::host) {
    // The standard library must be read first, outside the pragma.
    std::string headers;
    for (const std::string& line : lines_of(own))
      headers += line.starts_with("#include <") && !mentions(line, "/ _ intrin") ? line + "\n" : "";
    own = format("{}#pragma clang force_cuda_host_device begin\n{}#pragma clang force_cuda_host_device end\n",
                 headers, own);
  }
  return own + format(deduction, probe.function, usual_type(input_format(probe.specification), own));
}

std::string adapted_code(const ShownResult& finding) {
  const bool on_host = finding.platform() == Platform::host;
  return standalone("#include <targets/shims/prelude.h>\n" + finding.adapter, finding.flags(),
                    finding.platform() == Platform::nvrtc, false) +
         format(
             "\nextern \"C\" {} void run(char* in, char* out) {{\n{}"
             "  LastbitAdapter0::map({{in, in + 4096, out, {}, {}, nullptr, in + 8192}});\n}}\n",
             on_host ? "" : "__global__",
             finding.in_place == 0 ? ""
                                   : format("  lastbit::kernels::copy_bytes(out, in + {}, 512);\n",
                                            4096 * (finding.in_place - 1)),
             on_host ? 64 : 1, finding.result.lane.value_or(0));
}

}  // namespace

std::string subject_code(const ShownResult& finding) {
  if (!finding.adapter.empty())
    return (finding.platform() == Platform::hip ? "#include <hip/hip_runtime.h>\n" : "") +
           adapted_code(finding);
  Strings arguments;
  std::string kernel;
  for (int k = 0; k < finding.operands(); ++k) {
    const char name = static_cast<char>('a' + k);
    kernel += format("  In* {} = (In*)(in + {});\n", name, 4096 * k);
    arguments.push_back(format("{}[i]", name));
  }
  std::string text;
  std::string function = "subject";
  if (finding.probe == nullptr) {
    text = standalone(formula_text(*finding.formula), {}, false);
  } else if (!finding.is_users()) {
    if (finding.operands() == 1 && contains(finding.probe->expression, "(a, b"))
      arguments = {"a[2 * i]", "a[2 * i + 1]"};
    text = standalone(built_in_text(*finding.probe, static_cast<int>(arguments.size())), {}, false);
  } else if (text = users_text(*finding.probe, finding.flags(), finding.platform(), finding.is_by_clang());
             finding.operands() == 1 && finding.result.lanes) {
    text += format(packed_call, finding.probe->function);
    arguments = {"a", "i"};
  } else {
    function = finding.probe->function;
  }
  const bool on_host = finding.platform() == Platform::host;
  if (on_host && mentions(text,
                          "__device__ __host__ __forceinline__ __constant__ _as_ __clz __popc __ffs "
                          "__double2hiint __double2loint"))
    text = standalone("#include <targets/shims/host_intrinsics.h>\n", {}, false) + text;
  // On the host it is a loop, which the compiler may vectorise as it did in the sweep.
  kernel = format(
      "extern \"C\" {} void run(char* __restrict__ in, char* __restrict__ out) {{\n{}"
      "  for (int i = 0; i < {}; ++i) {{\n    const auto result = {}({});\n"
      "    memcpy(out + i * sizeof result, &result, sizeof result);\n  }}\n}}\n",
      on_host ? "__attribute__((noinline, flatten))" : "__global__", kernel, on_host ? 64 : 1, function,
      join(arguments, ", "));
  text = replaced(text, "LASTBIT_INLINE", on_host ? "inline" : "__device__ inline");
  text = replaced(text, "LASTBIT_NOINLINE",
                  on_host ? "__attribute__((noinline))" : "__device__ __attribute__((noinline))");
  const char* headers = std::array{"#include <string.h>\n", "", "", "#include <hip/hip_runtime.h>\n"}.at(
      static_cast<unsigned>(finding.platform()));
  return headers + text + "\n" + kernel;
}

}  // namespace lastbit::reproducer
