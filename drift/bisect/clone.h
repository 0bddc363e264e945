// A scratch clone of the user's repository. The original is only ever read.
#pragma once

#include "support/process.h"

namespace lastbit::drift {

// Each function throws InputError with git's own message.
class Clone {
 public:
  // Clones the repository that holds the current folder.
  Clone();

  // The commit that a name means in the user's checkout.
  [[nodiscard]] std::string resolve(const std::string& revision) const;
  // Leaves nothing but that commit's files, with its submodules where the user has them.
  void check_out(const std::string& commit) const;

  std::string git(const Strings& arguments) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] Finished try_git(const Strings& arguments) const;
  // A commit is its own.
  [[nodiscard]] bool is_ancestor(const std::string& one, const std::string& other) const;
  // "1a2b3c4d5e (Log the first term)"
  [[nodiscard]] std::string describe(const std::string& commit) const;

  [[nodiscard]] const Path& original() const { return original_; }
  [[nodiscard]] const Path& root() const { return root_; }
  // The current folder's counterpart.
  [[nodiscard]] Path folder() const { return root_ / prefix_; }

 private:
  ScratchFolder scratch_;
  Path original_;
  Path prefix_;
  Path root_;
};

// The same words, to be run with none of the variables that would point git at the user's repository.
Strings apart_from_users_git(const Strings& words);

}  // namespace lastbit::drift
