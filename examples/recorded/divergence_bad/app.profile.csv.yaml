format: 1
run_id: "host:vm:1138:7306"
job: null
restart: 0
started: "2026-12-25T13:01:22Z"
started_ns: 1798203682843909964
updated: "2026-12-25T13:01:23Z"
updated_ns: 1798203683167616155
ended_in_order: true
launcher: null
rank: null
world_size: null
profiled_ranks: null
host: "vm"
pid: 1138
pid_started: 7306
command: ["examples/divergence", "bad"]
context: 0
device: {index: 0, name: "NVIDIA H200", uuid: "GPU-ed3558e1-4b9e-d89e-a1c5-eb305a4fc45d"}
versions: {driver: 13000, cupti: 130001, cuprofile: "0.1.0"}
libcupti: "/usr/local/cuda/targets/x86_64-linux/lib/libcupti.so.13"
counters:
  - {name: "branch", source: "sass", recipe: "smsp__sass_inst_executed_op_branch"}
  - {name: "divergent_branch", source: "sass", recipe: "smsp__sass_branch_targets_threads_divergent"}
  - {name: "instructions", source: "sass", recipe: "smsp__sass_inst_executed"}
  - {name: "thread_inst_executed", source: "sass", recipe: "smsp__sass_thread_inst_executed"}
slowing_columns: ["branch", "divergent_branch", "instructions", "thread_inst_executed"]
rows: 3
counted: 1
uncounted: {}
lost: {}
absent: {}
lost_api_calls: 0
lost_nvtx_ranges: 0
budget: null
cut_off: null
unfinished: null
messages:
  - "counting slows each kernel, so its gputime is not its own; for true times beside the counts, add the config line 'counterbudget 2' or 'countersample 100'"
