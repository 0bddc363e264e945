// A reproducer's whole file: what it shows, the command that builds it, and the host's part.
#include <fmt/core.h>

#include "probes/engine/probe.h"
#include "probes/reproducer/finding.h"
#include "reports/text/layout.h"
#include "targets/cuda/toolkit.h"

namespace lastbit::reproducer {
namespace {

using fmt::format;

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

std::string cases(const ShownResult& finding) {
  const Format& in =
      finding.probe != nullptr ? input_format(finding.probe->specification) : *finding.formula->format;
  const Format* named = format_of_outputs(finding.result);
  const Format& out = named != nullptr ? *named : in;
  const std::uint64_t lanes = finding.lanes();
  const auto step = [&](const Format& own) { return own.width() == 4 && lanes > 1 ? 4 : 8 * own.bytes(); };
  Strings rows;
  for (const Witness& witness : finding.result.witnesses) {
    rows.push_back(format("    {{{{{}}}, {}, {}}},\n", join(witness.inputs, ", "),
                          witness.got.empty() ? "0" : witness.got,
                          witness.expected.empty() ? "0" : witness.expected));
  }
  Strings places{std::to_string(finding.lane() * step(out))};
  if (finding.formula != nullptr && finding.formula->meanings.size() > 1)
    places.push_back(std::to_string(step(out)));
  return format(
      "constexpr Case cases[] = {{\n{}}};\n"
      "constexpr int operands = {}, in_bits = {}, in_step = {}, out_bits = {}, lanes = {}, lane = {};\n"
      "constexpr int result_places[] = {{{}}};\n",
      join(rows, ""), finding.operands(), in.width(), step(in), step(out), lanes, finding.lane(),
      join(places, ", "));
}

std::string nvrtc_options(const ShownResult& finding) {
  Strings options{"-default-device", "-w"};
  if (!finding.has_flag("-std")) options.emplace_back("-std=c++20");
  // Its cache would hand back code that was built with other settings.
  if (finding.machine.compiler >= "NVRTC 12.9") options.emplace_back("--no-cache");
  for (const Path& folder : toolkit_include_folders()) options.push_back("-I" + folder.string());
  Strings literals;
  if (!finding.has_flag("-arch")) literals.emplace_back("architecture.c_str()");
  for (const std::string& option : joined(options, finding.flags())) literals.push_back(literal(option));
  return join(literals, ", ");
}

std::string host_code(const ShownResult& finding) {
  const std::string pattern = read_file(probe_include_folders().front() / "probes/reproducer/program.h");
  const std::string wanted =
      std::array{"LASTBIT_ON_HOST", "LASTBIT_ON_GPU_WITH", "LASTBIT_WITH_NVRTC", "LASTBIT_ON_GPU_WITH"}.at(
          static_cast<unsigned>(finding.platform()));
  std::string text;
  bool is_kept = true;
  for (const std::string& line : lines_of(pattern.substr(pattern.find("\n#include") + 1))) {
    if (line == "#ifdef LASTBIT_CASES") text += cases(finding);
    if (line.starts_with("#ifdef") || line == "#endif") {
      is_kept = line == "#endif" || line.ends_with(wanted);
    } else if (is_kept) {
      text += line + "\n";
    }
  }
  text = replaced(text, "vendor", finding.platform() == Platform::hip ? "hip" : "cuda");
  return finding.platform() == Platform::nvrtc ? replaced(text, "NVRTC_OPTIONS", nvrtc_options(finding))
                                               : text;
}

Strings compiler_for(const ShownResult& finding, const std::string& code, const std::string& file) {
  if (finding.platform() == Platform::nvrtc) return {"nvcc", "-std=c++20", file, "-lnvrtc", "-lcuda"};
  const TargetChoice choice = parse_target(finding.result.target);
  return choice.backend->build_command(
      {file, code, finding.flags(), choice.architecture, finding.result.compiler, finding.machine.compiler});
}

}  // namespace

SourceFile source_of(const ShownResult& finding, const std::string& program) {
  const std::string file =
      program + std::array{".cpp", ".cu", ".cpp", ".hip"}.at(static_cast<unsigned>(finding.platform()));
  std::string code = subject_code(finding);
  // A sweep compiles without warnings, so that -Werror cannot stop it.
  const Strings build =
      joined(compiler_for(finding, code, file),
             finding.has_flag("-W") ? Strings{"-w", "-o", program} : Strings{"-o", program});
  if (finding.platform() == Platform::nvrtc) {
    std::string fence = "source";
    while (contains(code, ")" + fence + '"')) fence += '_';
    code = format("const char* source = R\"{0}(\n{1}){0}\";\n", fence, code);
  }
  const std::string command = join_words(build) + " && ./" + program;
  std::string heading =
      comment(format("{} {}: {}", finding.result.id, finding.result.subject, finding.result.summary));
  for (const Cause& cause : finding.result.causes) {
    heading += comment(format("{}: {}", name_of(cause.kind), cause.detail));
    if (!cause.allowed_by.empty()) heading += comment("This is allowed: " + cause.allowed_by);
  }
  heading += comment(
      format("{} {}, with {}.",
             finding.result.evidence == Evidence::modelled ? "Modelled, not measured, for" : "Seen on",
             finding.machine.device, finding.machine.compiler));
  heading += std::string(last_words_of_heading) + "\n//\n" + comment(command, SIZE_MAX / 2);
  return {file, build, command, heading + "\n" + code + "\n" + host_code(finding)};
}

}  // namespace lastbit::reproducer
