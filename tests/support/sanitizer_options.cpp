// The leak check of GCC 12 guesses where a loaded library's thread-local storage lies, and crashes if the
// shim's happens to fit an old glibc's pattern. Without that guess it still finds the storage, as the
// loader's memory.
extern "C" const char*
__asan_default_options() {  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
  return "intercept_tls_get_addr=0";
}
