// Prints the id of its run, and with the argument `fork`, that of a forked child first.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>

#include "common/runs/identity.hpp"

int main(int argc, char** argv) {
  using namespace cuprofile;
  if (argc > 1 && std::string_view(argv[1]) == "fork" && fork() != 0) wait(nullptr);
  std::puts(identify_owner(detect_launcher(process_environment), process_environment).run_id.c_str());
}
