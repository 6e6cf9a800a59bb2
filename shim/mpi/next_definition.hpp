#pragma once

namespace cuprofile {

/// The definition of `symbol` that this library hides; null if no loaded library has one.
void* next_definition(const char* symbol);

}  // namespace cuprofile
