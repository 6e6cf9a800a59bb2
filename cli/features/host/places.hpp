#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/features/host/call_tree.hpp"
#include "cli/features/host/chores.hpp"

namespace cuprofile::cli::host_stacks {

/// What a stack comes down to for its user.
struct Place {
  /// The user's innermost frame. Where there is none, the innermost that has a name; null without frames.
  const Frame* frame = nullptr;
  std::vector<const Frame*> users_callers;  ///< The innermost first.
  bool is_users = false;
  std::string callee;  ///< What that frame has called, such as "torch.save"; may be empty.
  bool callee_is_python = false;
  bool is_in_openmp = false;
  Chore chore = Chore::none;
  std::string no_python;  ///< In a Python job, which thread has no Python line; else empty.

  bool is_on_helper_thread = false;  ///< Such a thread, but not autograd's: Python does not wait for it.

  /// "tokenize, train.py:16".
  std::string text() const;
};

/// Tells the user's code from libraries'.
class Places {
 public:
  Places() = default;
  /// Looks in the tree for packages that are the program itself, as with `python -m` or a console script.
  explicit Places(const CallTree& tree);

  Place of(const Stack* stack) const;

 private:
  /// How surely a frame is the user's; 0 if it is not.
  int ownership(const Frame& frame) const;

  std::set<std::string, std::less<>> programs_;
  std::set<std::string> console_scripts_;
  bool has_python_ = false;
};

}  // namespace cuprofile::cli::host_stacks
