#include "probes/reproducer/source.h"

#include <fmt/core.h>

#include <algorithm>

#include "probes/reproducer/standalone.h"
#include "probes/subject.h"
#include "reports/text_layout.h"
#include "targets/cuda/toolkit.h"
#include "targets/hip/rocm.h"

namespace lastbit {
namespace {

using fmt::format;

enum class Platform : std::uint8_t { host, cuda, nvrtc, hip };

// nvcc cannot call a function that has no __device__, so the user's goes through NVRTC as it did in the
// sweep.
Platform platform_of(const Result& result, const TargetRecord& machine, bool is_users) {
  if (result.target == "cpu") return Platform::host;
  if (!result.target.starts_with("cuda")) return Platform::hip;
  return is_users && machine.compiler.starts_with("NVRTC") ? Platform::nvrtc : Platform::cuda;
}

bool mentions(const std::string& text, const char* words) {
  return std::ranges::any_of(split_words(words),
                             [&](const std::string& word) { return contains(text, word); });
}

// Each defines In, and `subject` over operands of that type.
std::string built_in_text(const Probe& probe, int arguments) {
  std::string text;
  for (const std::string& header : probe.headers) text += format("#include <{}>\n", header);
  if (mentions(probe.expression, "shift_and_round Folded<")) text += "#include <probes/subjects/common.h>\n";
  if (contains(text, "probes/subjects/"))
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

std::string literal(const std::string& text) {
  std::string quoted = "\"";
  for (const unsigned char c : text)
    quoted += c < ' ' || c == '"' || c == '\\' ? format("\\{:03o}", c) : std::string(1, static_cast<char>(c));
  return quoted + '"';
}

// No text of the user's can end the comment, or carry it on to the next line.
std::string comment(const std::string& text, std::size_t width = 110) {
  std::string lines;
  for (const std::string& line : lines_of(wrap("", 0, text, {.width = width})))
    lines += "// " + line + (trim(line).ends_with('\\') ? ".\n" : "\n");
  return lines;
}

class Writer {
 public:
  Writer(const Result& result, const TargetRecord& machine, const Probe* probe, const Formula* formula)
      : result_(result), machine_(machine), probe_(probe), formula_(formula) {}

  ReproducerSource write(const std::string& program) {
    const std::string file =
        program + std::array{".cpp", ".cu", ".cpp", ".hip"}.at(static_cast<unsigned>(platform_));
    std::string code = device_code();
    const Strings build = joined(compiler_for(code, file), {"-o", program});
    if (platform_ == Platform::nvrtc) {
      std::string fence = "source";
      while (contains(code, ")" + fence + '"')) fence += '_';
      code = format("const char* source = R\"{0}(\n{1}){0}\";\n", fence, code);
    }
    const std::string command = join_words(build) + " && ./" + program;
    std::string heading = comment(format("{} {}: {}", result_.id, result_.subject, result_.summary));
    for (const Cause& cause : result_.causes) {
      heading += comment(format("{}: {}", name_of(cause.kind), cause.detail));
      if (!cause.allowed_by.empty()) heading += comment("This is allowed: " + cause.allowed_by);
    }
    heading += comment(format(
        "{} {}, with {}.", result_.evidence == Evidence::modelled ? "Modelled, not measured, for" : "Seen on",
        machine_.device, machine_.compiler));
    heading += "// This exits with status 1 while the finding shows:\n//\n" + comment(command, SIZE_MAX / 2);
    return {file, build, command, heading + "\n" + code + "\n" + host_code()};
  }

 private:
  [[nodiscard]] int operands() const {
    return probe_ != nullptr ? operand_count(probe_->specification) : static_cast<int>(formula_->variables);
  }

  [[nodiscard]] std::string device_code() const {
    Strings arguments;
    std::string kernel;
    for (int k = 0; k < operands(); ++k) {
      const char name = static_cast<char>('a' + k);
      kernel += format("  In* {} = (In*)(in + {});\n", name, 4096 * k);
      arguments.push_back(format("{}[i]", name));
    }
    std::string text;
    std::string function = "subject";
    if (probe_ == nullptr) {
      text = standalone(formula_text(*formula_), {}, false);
    } else if (!is_users_) {
      if (operands() == 1 && contains(probe_->expression, "(a, b")) arguments = {"a[2 * i]", "a[2 * i + 1]"};
      text = standalone(built_in_text(*probe_, static_cast<int>(arguments.size())), {}, false);
    } else if (text = users_text(*probe_, flags_, platform_, is_clang_); operands() == 1 && result_.lanes) {
      text += format(packed_call, probe_->function);
      arguments = {"a", "i"};
    } else {
      function = probe_->function;
    }
    const bool on_host = platform_ == Platform::host;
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
        static_cast<unsigned>(platform_));
    return headers + text + "\n" + kernel;
  }

  [[nodiscard]] std::string cases() const {
    const Format& in = probe_ != nullptr ? input_format(probe_->specification) : *formula_->format;
    const Format& out = probe_ != nullptr ? output_format(probe_->specification)
                                          : (contains(formula_->meanings[0], "(half)") ? formats::f16 : in);
    const std::uint64_t lanes = result_.lanes.value_or(1);
    const auto step = [&](const Format& own) { return own.width() == 4 && lanes > 1 ? 4 : 8 * own.bytes(); };
    Strings rows;
    for (const Witness& witness : result_.witnesses) {
      rows.push_back(format("    {{{{{}}}, {}, {}}},\n", join(witness.inputs, ", "),
                            witness.got.empty() ? "0" : witness.got,
                            witness.expected.empty() ? "0" : witness.expected));
    }
    Strings places{std::to_string(result_.lane.value_or(0) * step(out))};
    if (formula_ != nullptr && formula_->meanings.size() > 1) places.push_back(std::to_string(step(out)));
    return format(
        "constexpr Case cases[] = {{\n{}}};\n"
        "constexpr int operands = {}, in_bits = {}, in_step = {}, out_bits = {}, lanes = {}, lane = {};\n"
        "constexpr int result_places[] = {{{}}};\n",
        join(rows, ""), operands(), in.width(), step(in), step(out), lanes, result_.lane.value_or(0),
        join(places, ", "));
  }

  [[nodiscard]] std::string nvrtc_options() const {
    Strings options{"-default-device", "-w"};
    if (!contains(result_.flags.value_or(""), "-std")) options.emplace_back("-std=c++20");
    // Its cache would hand back code that was built with other settings.
    if (machine_.compiler >= "NVRTC 12.9") options.emplace_back("--no-cache");
    for (const Path& folder : toolkit_include_folders()) options.push_back("-I" + folder.string());
    Strings literals;
    if (!contains(result_.flags.value_or(""), "-arch")) literals.emplace_back("architecture.c_str()");
    for (const std::string& option : joined(options, flags_)) literals.push_back(literal(option));
    return join(literals, ", ");
  }

  [[nodiscard]] std::string host_code() const {
    const std::string pattern = read_file(probe_sources_root() / "probes/reproducer/program.h");
    const std::string wanted =
        std::array{"LASTBIT_ON_HOST", "LASTBIT_ON_GPU_WITH", "LASTBIT_WITH_NVRTC", "LASTBIT_ON_GPU_WITH"}.at(
            static_cast<unsigned>(platform_));
    std::string text;
    bool is_kept = true;
    for (const std::string& line : lines_of(pattern.substr(pattern.find("\n#include") + 1))) {
      if (line == "#ifdef LASTBIT_CASES") text += cases();
      if (line.starts_with("#ifdef") || line == "#endif") {
        is_kept = line == "#endif" || line.ends_with(wanted);
      } else if (is_kept) {
        text += line + "\n";
      }
    }
    text = replaced(text, "vendor", platform_ == Platform::hip ? "hip" : "cuda");
    return platform_ == Platform::nvrtc ? replaced(text, "NVRTC_OPTIONS", nvrtc_options()) : text;
  }

  // The source comes first, so that libraries among the flags are linked after it.
  [[nodiscard]] Strings compiler_for(const std::string& code, const std::string& file) const {
    if (platform_ == Platform::nvrtc) return {"nvcc", "-std=c++20", file, "-lnvrtc", "-lcuda"};
    if (platform_ == Platform::hip) {
      const Strings architecture{"--offload-arch=" + result_.target.substr(result_.target.find(':') + 1)};
      return joined(joined({"hipcc", "-std=c++20", file},
                           result_.target.starts_with("amdgpu") ? architecture : Strings{}),
                    flags_);
    }
    if (platform_ == Platform::host) {
      Strings words =
          joined({result_.compiler.empty() ? "c++" : result_.compiler, "-std=gnu++20", file}, flags_);
      for (const Path& folder :
           mentions(code, "cuda_ vector_types.h") ? toolkit_include_folders() : std::vector<Path>{})
        append(words, {"-idirafter", folder});
      if (const std::optional<Path> hip = hip_include_folder(); hip && contains(code, "hip/"))
        append(words, {"-idirafter", *hip, "-D__HIP_PLATFORM_AMD__"});
      return words;
    }
    if (!is_clang_) {
      const Strings words{machine_.compiler.starts_with("nvcc") ? result_.compiler : "nvcc", "-std=c++20",
                          "--expt-relaxed-constexpr", file};
      return joined(
          joined(words, contains(result_.flags.value_or(""), "-arch") ? Strings{} : Strings{"-arch=native"}),
          flags_);
    }
    Strings words =
        joined({result_.compiler, "-std=c++20", "--offload-arch=native", file}, clang_toolkit_flags());
    for (const Path& root : toolkit_roots()) words.push_back("-L" + (root / "lib64").string());
    return joined(joined(words, flags_), {"-lcudart"});
  }

  const Result& result_;
  const TargetRecord& machine_;
  const Probe* probe_;
  const Formula* formula_;
  bool is_users_ = probe_ != nullptr && !probe_->is_built_in();
  Platform platform_ = platform_of(result_, machine_, is_users_);
  bool is_clang_ = platform_ == Platform::hip || contains(machine_.compiler, "clang");
  Strings flags_ = split_words(result_.flags.value_or(""));
};

}  // namespace

ReproducerSource reproducer_source(const std::string& program, const Result& result,
                                   const TargetRecord& machine, const Probe* probe, const Formula* formula) {
  return Writer(result, machine, probe, formula).write(program);
}

}  // namespace lastbit
