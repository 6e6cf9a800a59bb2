#include "tests/fake/cupti/kernels.hpp"

namespace fake {
namespace {

bool has(std::string_view kernel, std::string_view word) {
  return kernel.find(word) != std::string_view::npos;
}

Instruction global_access(const char* operation, std::uint64_t sectors) {
  return {{operation, 1}, {"sectors_mem_global", sectors}, {"sectors_mem_global_ideal", 4}};
}

Instruction conflicting_access(const char* operation) {
  return {{operation, 1},
          {"l1tex_pipe_lsu_wavefronts_mem_shared", 32},
          {"l1tex_pipe_lsu_wavefronts_mem_shared_ideal", 1}};
}

}  // namespace

std::vector<Instruction> instructions_of(std::string_view kernel) {
  std::vector<Instruction> code(1);
  if (!has(kernel, "empty")) {
    code.push_back(global_access("inst_executed_op_global_ld", has(kernel, "strided") ? 32 : 4));
    code.push_back(global_access("inst_executed_op_global_st", has(kernel, "scatter") ? 32 : 4));
  }
  if (has(kernel, "bulk"))
    code.insert(code.end(), {{{"inst_executed_op_tma_ld", 1}}, {{"inst_executed_op_tma_st", 1}}});
  if (has(kernel, "atomic")) code.push_back(global_access("inst_executed_op_atom", 32));
  if (has(kernel, "diverge")) {
    code.push_back({{"inst_executed_op_branch", 3}, {"branch_targets_threads_divergent", 1}});
  }
  if (has(kernel, "banks")) {
    code.push_back(conflicting_access("inst_executed_op_shared_st"));
    code.push_back(conflicting_access("inst_executed_op_shared_ld"));
  }
  if (has(kernel, "local")) {
    code.push_back({{"inst_executed_op_local_st", 64}});
    code.push_back({{"inst_executed_op_local_ld", 1}});
  }
  for (Instruction& instruction : code)
    instruction.insert({{"inst_executed", 1}, {"thread_inst_executed", 32}});
  return code;
}

std::uint64_t constant_replays_per_warp(std::string_view kernel) { return has(kernel, "constant") ? 31 : 0; }

}  // namespace fake
