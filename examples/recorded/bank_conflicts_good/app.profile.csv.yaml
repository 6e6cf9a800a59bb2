format: 1
run_id: "host:vm:1159:7496"
job: null
restart: 0
started: "2026-12-25T13:01:24Z"
started_ns: 1798203684766807729
updated: "2026-12-25T13:01:25Z"
updated_ns: 1798203685073567881
ended_in_order: true
launcher: null
rank: null
world_size: null
profiled_ranks: null
host: "vm"
pid: 1159
pid_started: 7496
command: ["examples/bank_conflicts", "good"]
context: 0
device: {index: 0, name: "NVIDIA H200", uuid: "GPU-ed3558e1-4b9e-d89e-a1c5-eb305a4fc45d"}
versions: {driver: 13000, cupti: 130001, cuprofile: "0.1.0"}
libcupti: "/usr/local/cuda/targets/x86_64-linux/lib/libcupti.so.13"
counters:
  - {name: "shared_serialize", source: "sass", recipe: "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared - smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal"}
  - {name: "shared_load", source: "sass", recipe: "smsp__sass_inst_executed_op_shared_ld"}
  - {name: "shared_store", source: "sass", recipe: "smsp__sass_inst_executed_op_shared_st"}
slowing_columns: ["shared_serialize", "shared_load", "shared_store"]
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
