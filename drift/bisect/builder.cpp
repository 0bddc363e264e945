#include "drift/bisect/bisect.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "listings/elf_file.h"

namespace lastbit::drift {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_products = 16;

// GCC and Clang make the same code with -g as without, and so does nvcc with -lineinfo.
void write_wrappers(const Path& folder) {
  const std::string path = environment_variable("PATH");
  for (const std::string& place : split(path, ':')) {
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(place, ignored)) {
      const std::string name = entry.path().filename();
      const std::string stem = name.substr(0, name.find_last_not_of("-.0123456789") + 1);
      if (!contains(Strings{"cc", "c++", "gcc", "g++", "clang", "clang++", "gfortran", "hipcc"}, stem))
        continue;
      write_file(folder / name,
                 fmt::format("#!/bin/sh\nPATH={} exec {} -g \"$@\"\n", quote_word(path), name));
      fs::permissions(folder / name, fs::perms::owner_all);
    }
  }
}

bool is_elf(const Path& file) {
  std::string start;
  if (!fs::is_symlink(file) && fs::is_regular_file(file))
    Descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC)).read_some(start);
  return start.starts_with(ELFMAG);
}

Command shell(const std::string& text, const Path& folder, Seconds limit) {
  return {.words = apart_from_users_git({"sh", "-c", text}),
          .folder = folder,
          .environment = {"PWD=" + folder.string()},
          .limit = limit};
}

}  // namespace

Builder::Builder(const BisectRequest& given)
    : request(given), program{shell(given.run, clone.folder(), given.limit), given.outputs, given.data} {
  write_wrappers(wrappers_.path());
}

std::string Builder::build(const std::string& commit, const Strings& more_flags) const {
  clone.check_out(commit);
  if (!fs::is_directory(clone.folder())) return "does not build: it lacks the current folder";
  Command command = shell(replaced(request.build, "{flags}", join_words(joined(request.flags, more_flags))),
                          clone.folder(), Seconds(86400));
  append(command.environment,
         {fmt::format("PATH={}:{}", wrappers_.path().string(), environment_variable("PATH")),
          "TMPDIR=" + temporary_.path().string(),
          "NVCC_APPEND_FLAGS=" + environment_variable("NVCC_APPEND_FLAGS") + " -lineinfo"});
  const Finished built = run(command);
  if (built.succeeded()) return "";
  return fmt::format("does not build: the command {}: {}", trouble_of(built, command),
                     tail_of(built.output + built.errors));
}

RunOutcome Builder::outcome(const std::string& commit, const Strings& more_flags) const {
  if (const std::string trouble = build(commit, more_flags); !trouble.empty()) return {trouble};
  RunOutcome outcome = run_program(program);
  if (!outcome.trouble.empty()) outcome.trouble = "builds, but the program " + outcome.trouble;
  return outcome;
}

bool Builder::code_differs_from(const Path& folder, const Strings& products) const {
  return std::ranges::any_of(products, [&](const std::string& name) {
    if (!is_elf(clone.root() / name)) return true;
    const MappedFile own(clone.root() / name);
    const MappedFile other(folder / name);
    return std::ranges::any_of(std::array{".text", ".nv_fatbin", ".hip_fatbin"}, [&](const char* section) {
      return ElfFile(own.bytes()).contents(section) != ElfFile(other.bytes()).contents(section);
    });
  });
}

Strings Builder::keep_products(const Path& folder) const {
  Strings products = split(clone.git({"ls-files", "--others", "-z"}), '\0');
  std::erase_if(products, [&](const std::string& name) {
    return contains(name, "CMakeFiles/") || name.ends_with(".o") || !is_elf(clone.root() / name);
  });
  // Programs that the run command does not name are not run, unless it names none.
  const auto is_library = [](const std::string& name) {
    return contains(Path(name).filename().string(), ".so");
  };
  const auto is_named = [&](const std::string& name) {
    return contains(request.run, Path(name).filename().string());
  };
  if (std::ranges::any_of(products, is_named))
    std::erase_if(products, [&](const std::string& name) { return !is_named(name) && !is_library(name); });
  products.resize(std::min(products.size(), most_products));
  for (const std::string& name : products) {
    fs::create_directories((folder / name).parent_path());
    fs::copy_file(clone.root() / name, folder / name);
  }
  return products;
}

}  // namespace lastbit::drift
