#include "drift/bisect/functions.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler_checks/inspect.h"
#include "drift/programs/change.h"
#include "listings/amdgpu/bundle.h"
#include "listings/elf_file.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t most_trials = 32;

// Finds out whether the program calls a function, by setting a breakpoint in it and running the program.
class CalledFunctions {
 public:
  CalledFunctions(const Builder& builder, const std::string& product)
      : builder_(builder), path_(builder.clone.root() / product), bytes_(read_file(path_)) {}

  // True also where it cannot be tried.
  bool is_called(const std::string& function) {
    if (!known_.contains(function))
      known_[function] = known_.size() >= most_trials || hits_breakpoint(function);
    return known_[function];
  }

 private:
  bool hits_breakpoint(const std::string& function) {
    const ElfFile elf(bytes_);
    std::string trapped = bytes_;
    for (const ElfFile::Symbol& symbol : elf.symbols()) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
          readable_name(std::string(symbol.name)) != function)
        continue;
      const Elf64_Shdr& section = elf.section(symbol.st_shndx);
      trapped.replace(section.sh_offset + symbol.st_value - section.sh_addr, 1, "\xcc");  // int3
    }
    if (trapped == bytes_ || elf.header().e_machine != EM_X86_64) return true;
    if (!plain_) plain_ = run_program(builder_.program);
    install(trapped);
    Program without_core = builder_.program;
    without_core.command.words.back().insert(0, "ulimit -c 0; ");
    const RunOutcome outcome = run_program(without_core);
    install(bytes_);
    return !outcome.trouble.empty() || static_cast<bool>(change_between(*plain_, outcome, builder_.program));
  }

  void install(const std::string& bytes) const {
    write_file(path_, bytes);
    std::filesystem::permissions(path_, std::filesystem::perms::owner_all);
  }

  const Builder& builder_;
  Path path_;
  std::string bytes_;
  std::optional<RunOutcome> plain_;
  std::map<std::string, bool> known_;
};

}  // namespace

bool has_new_operations(const Result& line, const std::vector<Result>& old_lines) {
  bool was_there = false;
  for (const Result& old : old_lines) {
    if (old.kernel != line.kernel) continue;
    was_there = true;
    if (std::ranges::is_permutation(old.as<ListingDetails>().operations,
                                    line.as<ListingDetails>().operations))
      return false;
  }
  return was_there;
}

void compare_functions(const Builder& builder, const std::string& product, const Path& old_folder,
                       const Path& new_folder, const std::function<bool(const std::string&)>& is_edited,
                       FunctionChanges& changes, Strings& warnings) {
  CalledFunctions trials(builder, product);
  for (const Backend* backend : {&any_backend, &cpu_backend}) {
    if (backend->instructions != InstructionSet::host &&
        !amdgpu::holds_code_objects(MappedFile(new_folder / product).bytes()))
      continue;
    const Inspected now{.file = new_folder / product, .target = {backend}, .is_compared = true};
    const Inspected old{.file = old_folder / product, .target = {backend}, .is_compared = true};
    Report compared;
    Report listed_before;
    Strings changed;
    Report listed;
    try {
      inspect(old, now, compared);
      inspect(now, std::nullopt, listed);
      inspect(old, std::nullopt, listed_before);
    } catch (const InputError& error) {
      warnings.push_back(capitalised(error.what()) + ".");
    }
    for (Result& result : compared.results) {
      if (result.verdict == Verdict::unavailable) append_once(warnings, result.summary);
      const bool has_same_arithmetic =
          result.verdict == Verdict::pass ||
          result.as<ListingDetails>().changed.value_or(Changed::arithmetic) != Changed::arithmetic;
      if (has_same_arithmetic || result.kernel.empty() || !trials.is_called(result.kernel)) continue;
      if (result.verdict == Verdict::inconclusive) {
        changes.has_unread_functions = true;
        continue;
      }
      changed.push_back(result.kernel);
      std::erase_if(result.causes, [](const Cause& cause) { return !is_liberty(cause); });
      if (result.causes.empty()) {
        changes.reshaped.push_back(result.kernel);
        continue;
      }
      changes.explained.push_back({.target = result.target,
                                   .summary = fmt::format("The arithmetic of {} changed.", result.kernel),
                                   .causes = result.causes,
                                   .kernel = result.kernel});
    }
    for (const Result& line : listed.results) {
      if (std::ranges::none_of(joined({line.location}, line.as<ListingDetails>().inlined_at), is_edited) ||
          !trials.is_called(line.kernel))
        continue;
      changes.edited.push_back(line);
      if (contains(changed, line.kernel) && has_new_operations(line, listed_before.results))
        changes.rewritten.push_back(line);
    }
  }
}

}  // namespace lastbit::drift
