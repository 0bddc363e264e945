#include "sparse/running/source_lines.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler_checks/binary_tools.h"
#include "compiler_checks/inspect.h"
#include "sparse/running/modules.h"
#include "support/cache.h"
#include "support/hash.h"
#include "support/parallel.h"
#include "targets/cuda/launch_spy.h"

namespace lastbit::sparse {
namespace {

// A line for each instruction: its kernel, its kind of arithmetic and its line in the file.
std::string read_instructions(const Target& target, const KernelFile& code, const Strings& flags) {
  const ScratchFolder scratch;
  const std::string& file = code.name;
  const bool is_users = !code.text.empty();
  const Path source =
      scratch.path() / (is_users && !target.device->info().is_host ? "kernels.cu" : "kernels.cpp");
  write_file(source, is_users ? "#include <targets/shims/prelude.h>\n" + code.text
                              : fmt::format("#include <{}>\n", file));
  const TargetChoice choice{.backend = target.backend,
                            .architecture = target.device->info().architecture,
                            .compiler = target.chosen_compiler.empty() && !is_users
                                            ? std::string(target.backend->usual_compiler)
                                            : target.chosen_compiler};
  const Strings folders{"-I" + shims_root().string(), "-I" + kernels_root().string()};
  const std::string name = Path(file).filename().string() + ":";
  std::string text;
  for (const lastbit::Routine& routine : load_listing({source, choice, joined(flags, folders)}).listing) {
    for (const Instruction& instruction : routine.instructions) {
      // The dialect's own adds belong to no line of the kernel; its square root belongs to the caller.
      auto end = std::ranges::find_if(
          instruction.locations, [](const std::string& own) { return !contains(own, "kernels/complex.h"); });
      if (end != instruction.locations.end())
        end = instruction.kind == Arithmetic::sqrt || is_users ? instruction.locations.end() : end + 1;
      const auto place = std::find_if(instruction.locations.begin(), end,
                                      [&](const std::string& own) { return contains(own, name); });
      if (place == end) continue;
      text += fmt::format("{}\t{}\t{}\n", routine.name, static_cast<int>(instruction.kind),
                          place->substr(place->rfind(':') + 1));
    }
  }
  return text;
}

const std::vector<Strings>& instructions_of(const Target& target, const KernelFile& code,
                                            const Strings& flags) {
  const std::string& file = code.name;
  static Memo<Strings, std::vector<Strings>> known;
  const TargetRecord record = target.record();
  const Strings key =
      joined({"source lines", record.device, record.compiler, kernels_root(), file, code.text}, flags);
  return known.get(key, [&] {
    std::vector<Strings> instructions;
    try {
      const auto read = [&] { return read_instructions(target, code, flags); };
      // Only the suite's own files are covered by the key.
      for (const std::string& line :
           lines_of(Path(file).is_absolute() ? read() : cached(hash_of_all(key), read)))
        instructions.push_back(split(line, '\t'));
    } catch (const std::runtime_error&) {
      instructions.clear();
    }
    return instructions;
  });
}

// A line for each that has a line in the source; else one for the kernel's first.
std::string atomics_in(const LaunchedKernel& kernel) {
  Strings places;
  for (const lastbit::Routine& routine : read_sass(kernel_sass(kernel.cubin, kernel.symbol))) {
    for (const Instruction& instruction : routine.instructions) {
      if (instruction.kind != Arithmetic::atomic) continue;
      if (instruction.locations.empty())
        return fmt::format("{} ({})", bare_name(kernel.symbol), instruction.mnemonic);
      append_once(places, users_line(instruction.locations));
    }
  }
  return join(places, "\n");
}

}  // namespace

std::optional<Strings> atomics_launched_by(const std::function<void()>& work, unsigned threads) {
  const std::vector<LaunchedKernel> kernels = kernels_launched_by(work);
  if (kernels.empty()) return std::nullopt;
  static Memo<std::pair<const char*, std::string>, std::string> known;
  Strings places(kernels.size());
  try {
    parallel_for(kernels.size(), threads, [&](std::uint64_t i, unsigned) {
      const LaunchedKernel& kernel = kernels[i];
      if (kernel.cubin.empty()) return;
      places[i] = known.get({kernel.cubin.data(), kernel.symbol}, [&] {
        return cached(hash_of_all({"atomics", hash_of(kernel.cubin), kernel.symbol}),
                      [&] { return atomics_in(kernel); });
      });
    });
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  Strings lines;
  append_each_once(lines, lines_of(join(places, "\n")));
  std::erase(lines, "");
  const auto is_unread = [](const LaunchedKernel& kernel) { return kernel.cubin.empty(); };
  if (lines.empty() && std::ranges::any_of(kernels, is_unread)) return std::nullopt;
  return lines;
}

void read_lines_ahead(const Target& target, const Strings& files, const Strings& flags) {
  parallel_for(files.size(), target.threads,
               [&](std::uint64_t i, unsigned) { instructions_of(target, {files[i]}, flags); });
}

Strings lines_with(const Target& target, const KernelFile& code, const Strings& flags, CauseKind kind) {
  using enum lastbit::Arithmetic;
  Strings found;
  const std::set<std::string>& symbols = code.symbols;
  const auto lines_of_kinds = [&](std::initializer_list<lastbit::Arithmetic> kinds) {
    std::set<int> lines;
    for (const Strings& fields : instructions_of(target, code, flags)) {
      const auto is_own = [&](lastbit::Arithmetic own) {
        return fields[1] == std::to_string(static_cast<int>(own));
      };
      if (fields.size() == 3 && (symbols.empty() || symbols.contains(fields[0])) &&
          std::ranges::any_of(kinds, is_own))
        lines.insert(std::stoi(fields[2]));
    }
    return lines;
  };
  std::set<int> lines;
  switch (kind) {
    case CauseKind::approximate_division: lines = lines_of_kinds({divide}); break;
    case CauseKind::approximate_function: lines = lines_of_kinds({sqrt, function}); break;
    case CauseKind::reassociation: lines = lines_of_kinds({add, fma}); break;
    case CauseKind::contraction:
      // A GPU builds division and square root from fused operations, whatever the flags.
      lines = lines_of_kinds({fma});
      for (const int line : lines_of_kinds({divide, sqrt})) {
        if (!target.device->info().is_host) lines.erase(line);
      }
      break;
    default: lines = lines_of_kinds({add, multiply, fma, divide});
  }
  for (const int line : lines) found.push_back(fmt::format("{}:{}", code.name, line));
  return found;
}

}  // namespace lastbit::sparse
