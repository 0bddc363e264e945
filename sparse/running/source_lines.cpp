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
std::string read_instructions(const Target& target, const std::string& file, const Strings& flags) {
  const ScratchFolder scratch;
  const Path source = scratch.path() / "kernels.cpp";
  write_file(source, fmt::format("#include <{}>\n", file));
  const TargetChoice choice{.backend = target.backend,
                            .architecture = target.device->info().architecture,
                            .compiler = target.chosen_compiler.empty()
                                            ? std::string(target.backend->usual_compiler)
                                            : target.chosen_compiler};
  const Strings folders{"-I" + shims_root().string(), "-I" + kernels_root().string()};
  const std::string name = Path(file).filename().string() + ":";
  std::string text;
  for (const lastbit::Routine& routine : load_listing({source, choice, joined(flags, folders)}).listing) {
    for (const Instruction& instruction : routine.instructions) {
      // The dialect's own adds belong to no line of the kernel; its square root belongs to the caller.
      const auto end = instruction.kind == Arithmetic::sqrt
                           ? instruction.locations.end()
                           : instruction.locations.begin() +
                                 std::min<std::ptrdiff_t>(1, std::ssize(instruction.locations));
      const auto place = std::find_if(instruction.locations.begin(), end,
                                      [&](const std::string& own) { return contains(own, name); });
      if (place == end) continue;
      text += fmt::format("{} {} {}\n", routine.name, static_cast<int>(instruction.kind),
                          place->substr(place->rfind(':') + 1));
    }
  }
  return text;
}

const std::vector<Strings>& instructions_of(const Target& target, const std::string& file,
                                            const Strings& flags) {
  static std::map<Strings, std::vector<Strings>> known;
  const TargetRecord record = target.record();
  const Strings key = joined({"source lines", record.device, record.compiler, kernels_root(), file}, flags);
  const auto [place, is_new] = known.try_emplace(key);
  if (!is_new) return place->second;
  try {
    const auto read = [&] { return read_instructions(target, file, flags); };
    // Only the suite's own files are covered by the key.
    for (const std::string& line :
         lines_of(Path(file).is_absolute() ? read() : cached(hash_of_all(key), read)))
      place->second.push_back(split(line, ' '));
  } catch (const std::runtime_error&) {
    place->second.clear();
  }
  return place->second;
}

std::string first_atomic(const LaunchedKernel& kernel) {
  for (const lastbit::Routine& routine : read_sass(kernel_sass(kernel.cubin, kernel.symbol))) {
    const auto found = std::ranges::find(routine.instructions, Arithmetic::atomic, &Instruction::kind);
    if (found != routine.instructions.end())
      return fmt::format("{} ({})", bare_name(kernel.symbol), found->mnemonic);
  }
  return "";
}

}  // namespace

std::optional<Strings> atomics_launched_by(const std::function<void()>& work, unsigned threads) {
  const std::vector<LaunchedKernel> kernels = kernels_launched_by(work);
  if (kernels.empty()) return std::nullopt;
  Strings places(kernels.size());
  try {
    parallel_for(kernels.size(), threads, [&](std::uint64_t i, unsigned) {
      places[i] = cached(hash_of_all({"first atomic", hash_of(kernels[i].cubin), kernels[i].symbol}),
                         [&] { return first_atomic(kernels[i]); });
    });
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  std::erase(places, "");
  return places;
}

Strings lines_with(const Target& target, const std::map<std::string, std::set<std::string>>& kernels,
                   const Strings& flags, CauseKind kind) {
  using enum lastbit::Arithmetic;
  Strings found;
  for (const auto& [file, symbols] : kernels) {
    const auto lines_of_kinds = [&](std::initializer_list<lastbit::Arithmetic> kinds) {
      std::set<int> lines;
      for (const Strings& fields : instructions_of(target, file, flags)) {
        const auto is_own = [&](lastbit::Arithmetic own) {
          return fields[1] == std::to_string(static_cast<int>(own));
        };
        if (fields.size() == 3 && symbols.contains(fields[0]) && std::ranges::any_of(kinds, is_own))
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
    for (const int line : lines) found.push_back(fmt::format("{}:{}", file, line));
  }
  return found;
}

}  // namespace lastbit::sparse
