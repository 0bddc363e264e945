#include "drift/bisect/clone.h"

#include <fmt/core.h>

#include "support/errors.h"

namespace lastbit::drift {
namespace {

Finished git_in(const Path& folder, const Strings& arguments) {
  return run({.words = apart_from_users_git(
                  joined({"git", "-c", "core.hooksPath=/dev/null", "-c", "core.quotePath=false"}, arguments)),
              .folder = folder,
              .limit = Seconds(3600)});
}

std::string checked(const Finished& finished) {
  if (!finished.succeeded()) throw InputError("git failed: " + tail_of(finished.errors + finished.output));
  return finished.output.substr(0, finished.output.find_last_not_of('\n') + 1);
}

void clone_from(const Path& original, const Path& copy) {
  checked(git_in({}, {"clone", "--quiet", "--shared", "--no-checkout", "--", original, copy}));
}

void check_out_in(const Path& original, const Path& copy, const std::string& commit) {
  checked(git_in(copy, {"checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", commit}));
  checked(git_in(copy, {"clean", "-qffdx"}));
  if (!std::filesystem::exists(copy / ".gitmodules")) return;
  // Each entry reads "160000 commit HASH<tab>PATH".
  for (const std::string& entry : split(checked(git_in(copy, {"ls-tree", "-r", "-z", "HEAD"})), '\0')) {
    const std::size_t tab = entry.find('\t');
    if (!entry.starts_with("160000 commit ") ||
        !std::filesystem::exists(original / entry.substr(tab + 1) / ".git"))
      continue;
    const Path path = entry.substr(tab + 1);
    if (!std::filesystem::exists(copy / path / ".git")) clone_from(original / path, copy / path);
    check_out_in(original / path, copy / path, entry.substr(14, tab - 14));
  }
}

}  // namespace

Strings apart_from_users_git(const Strings& words) {
  return joined(
      {"env", "-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE", "-u", "GIT_COMMON_DIR"}, words);
}

Clone::Clone() {
  if (!find_program("git")) throw Unavailable("bisect needs git; install it");
  const Finished top = git_in({}, {"rev-parse", "--show-toplevel"});
  if (!top.succeeded()) throw InputError("run bisect inside a git checkout: " + tail_of(top.errors));
  original_ = checked(top);
  prefix_ = checked(git_in({}, {"rev-parse", "--show-prefix"}));
  root_ = std::filesystem::canonical(scratch_.path()) / original_.filename();
  clone_from(original_, root_);
}

std::string Clone::resolve(const std::string& revision) const {
  const Finished found =
      git_in(original_, {"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
  if (!found.succeeded())
    throw InputError("'{}' is not a commit of this repository; 'git log --oneline' lists them", revision);
  return checked(found);
}

void Clone::check_out(const std::string& commit) const { check_out_in(original_, root_, commit); }

Finished Clone::try_git(const Strings& arguments) const { return git_in(root_, arguments); }

std::string Clone::git(const Strings& arguments) const { return checked(try_git(arguments)); }

bool Clone::is_ancestor(const std::string& one, const std::string& other) const {
  return try_git({"merge-base", "--is-ancestor", one, other}).succeeded();
}

std::string Clone::describe(const std::string& commit) const {
  return fmt::format("{} ({})", commit.substr(0, 10),
                     git({"log", "-1", "--no-show-signature", "--format=%s", commit}));
}

}  // namespace lastbit::drift
