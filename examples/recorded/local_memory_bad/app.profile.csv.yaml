format: 1
run_id: "host:vm:1166:7559"
job: null
restart: 0
started: "2026-12-25T13:01:25Z"
started_ns: 1798203685368788720
updated: "2026-12-25T13:01:25Z"
updated_ns: 1798203685599058273
ended_in_order: true
launcher: null
rank: null
world_size: null
profiled_ranks: null
host: "vm"
pid: 1166
pid_started: 7559
command: ["examples/local_memory", "bad"]
context: 0
device: {index: 0, name: "NVIDIA H200", uuid: "GPU-ed3558e1-4b9e-d89e-a1c5-eb305a4fc45d"}
versions: {driver: 13000, cupti: 130001, cuprofile: "0.1.0"}
libcupti: "/usr/local/cuda/targets/x86_64-linux/lib/libcupti.so.13"
counters:
  - {name: "local_load", source: "sass", recipe: "smsp__sass_inst_executed_op_local_ld"}
  - {name: "local_store", source: "sass", recipe: "smsp__sass_inst_executed_op_local_st"}
  - {name: "instructions", source: "sass", recipe: "smsp__sass_inst_executed"}
slowing_columns: ["local_load", "local_store", "instructions"]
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
