format: 1
run_id: "host:vm:655:2035"
program_id: "host:vm:655:2035"
job_id: "host:vm:655:2035"
job: null
restart: 0
started: "2026-12-26T10:11:42Z"
started_ns: 1798279902769830051
updated: "2026-12-26T10:11:43Z"
updated_ns: 1798279903858742135
ended_in_order: true
launcher: null
rank: null
world_size: null
profiled_ranks: null
host: "vm"
pid: 655
pid_started: 2035
command: ["examples/bounds"]
context: 0
device: {index: 0, name: "NVIDIA H100 80GB HBM3", uuid: "GPU-ec69d8bb-51bf-24b1-2ea3-c9e1653b9701"}
versions: {driver: 13000, cupti: 130001, cuprofile: "0.1.0"}
libcupti: "/usr/local/cuda/targets/x86_64-linux/lib/libcupti.so.13"
counters: []
slowing_columns: []
rows: 1203
counted: 0
uncounted: {}
lost: {}
absent: {}
device_launches: false
lost_api_calls: 0
lost_nvtx_ranges: 0
lost_windows: 0
lost_mpi_calls: 0
lost_gpu_samples: 0
budget: null
trace_sample: null
gpu_metrics: {sources: ["pm", "nvml"], missing: {gpm: "PM sampling runs"}, gaps: 0}
cut_off: null
unfinished: null
messages:
  - "no NVTX range reached cuprofile; if the program has some, set NVTX_INJECTION64_PATH to the shim too, as 'cuprofile env' does"
