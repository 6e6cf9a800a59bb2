#pragma once

#include <string_view>

// FAKE_FAIL and FAKE_TRACE, as README.md describes them.
namespace fake {

/// Notes that `function` is being called. Returns the error that it must give, or 0.
int injected_error(std::string_view function, int usual_error);

/// The number in an environment variable.
long setting(const char* variable, long otherwise);

/// For what would deadlock or crash the real thing.
[[noreturn]] void die(const char* why);

}  // namespace fake
