format: 1
run_id: "host:vm:1124:7199"
job: null
restart: 0
started: "2026-12-25T13:01:21Z"
started_ns: 1798203681798737879
updated: "2026-12-25T13:01:22Z"
updated_ns: 1798203682029115842
ended_in_order: true
launcher: null
rank: null
world_size: null
profiled_ranks: null
host: "vm"
pid: 1124
pid_started: 7199
command: ["examples/coalescing", "bad"]
context: 0
device: {index: 0, name: "NVIDIA H200", uuid: "GPU-ed3558e1-4b9e-d89e-a1c5-eb305a4fc45d"}
versions: {driver: 13000, cupti: 130001, cuprofile: "0.1.0"}
libcupti: "/usr/local/cuda/targets/x86_64-linux/lib/libcupti.so.13"
counters:
  - {name: "gld_coherent", source: "sass", recipe: "smsp__sass_sectors_mem_global_ideal at smsp__sass_inst_executed_op_global_ld or smsp__sass_inst_executed_op_ldgsts"}
  - {name: "gld_incoherent", source: "sass", recipe: "smsp__sass_sectors_mem_global - smsp__sass_sectors_mem_global_ideal at smsp__sass_inst_executed_op_global_ld or smsp__sass_inst_executed_op_ldgsts"}
  - {name: "gst_coherent", source: "sass", recipe: "smsp__sass_sectors_mem_global_ideal at smsp__sass_inst_executed_op_global_st"}
  - {name: "gst_incoherent", source: "sass", recipe: "smsp__sass_sectors_mem_global - smsp__sass_sectors_mem_global_ideal at smsp__sass_inst_executed_op_global_st"}
slowing_columns: ["gld_coherent", "gld_incoherent", "gst_coherent", "gst_incoherent"]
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
