#include "targets/compiler.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/cache.h"

namespace lastbit {

std::span<const EmbeddedFile> target_sources_text();

void Compiler::refuse(const Strings& flags, const std::string& architecture, const std::string& log) const {
  if (flags.empty() && !architecture.empty())
    throw Unavailable("{} cannot compile for {}: {}", name(), architecture, first_error(log));
  throw InputError("{} rejects the flags '{}': {}", name(), join_words(flags), first_error(log));
}

void Compiler::require_sound(const Source& source, const std::string& architecture) try {
  compile(source);
} catch (const CompileError& error) {
  refuse(source.flags, architecture, error.what());
}

Path found_compiler(const std::optional<Path>& found, const std::string& name) {
  if (!found)
    throw Unavailable("the compiler '{}' was not found; install it, or name another with --compiler", name);
  return *found;
}

const Path& shims_root() {
  static const Path root = unpack(target_sources_text());
  return root;
}

bool has_all(const Features& features, const Strings& needs) {
  return std::ranges::all_of(needs, [&](const std::string& need) {
    return need.starts_with('!') ? !features.contains(need.substr(1)) : features.contains(need);
  });
}

std::string flags_text(const Compiler& compiler, const Strings& flags) {
  return join_words(joined(compiler.default_flags(), flags));
}

std::string include_line(const Path& file) {
  const std::string path = std::filesystem::absolute(file);
  if (path.find_first_of("\r\n") != std::string::npos || (contains(path, "\"") && contains(path, ">"))) {
    throw InputError("no #include line can name '{}'; rename it", path);
  }
  return contains(path, "\"") ? "#include <" + path + ">\n" : "#include \"" + path + "\"\n";
}

Strings with_includes(const Source& source, const std::vector<Path>& more) {
  // Ours come first, so that no folder of the user's can hide them.
  Strings flags;
  for (const Path& folder : source.include_folders) flags.push_back("-I" + folder.string());
  flags.push_back("-I" + shims_root().string());
  append(flags, source.flags);
  for (const Path& folder : more) flags.push_back("-I" + folder.string());
  return flags;
}

Finished run_driver(const Strings& words, const std::string& input, const Path& scratch) {
  Finished finished = run({.words = words,
                           .input = input,
                           .environment = {"LC_ALL=C", "TMPDIR=" + scratch.string()},
                           .limit = Seconds(300)});
  if (finished.succeeded()) return finished;
  if (finished.overran) throw CompileError("{} did not finish in 300 s", words[0]);
  const std::string log(trim(finished.errors));
  throw CompileError(log.empty() ? fmt::format("{} {}", words[0], describe_status(finished.status)) : log);
}

std::string run_compiler(const Strings& words, const std::string& input) {
  return run_driver(words, input, ScratchFolder().path()).output;
}

std::string first_error(const std::string& log) {
  const Strings lines = lines_of(log);
  for (const std::string& line : lines) {
    if (contains(line, "error") || contains(line, "fatal")) return line;
  }
  return lines.empty() ? "" : lines.front();
}

}  // namespace lastbit
