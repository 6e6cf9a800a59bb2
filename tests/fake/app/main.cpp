#include "tests/fake/app/script.hpp"

/// Each argument is a script.
int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) fake_run(argv[i]);
}
