format: 1
run_id: "job::8482132922712502188:0"
job: null
restart: 0
started: "2026-12-25T13:01:18Z"
started_ns: 1798203678257684802
updated: "2026-12-25T13:01:19Z"
updated_ns: 1798203679188455294
ended_in_order: true
launcher: "Open MPI"
rank: 1
world_size: 4
profiled_ranks: null
host: "vm"
pid: 1030
pid_started: 6820
command: ["examples/halo"]
context: 0
device: {index: 0, name: "NVIDIA H200", uuid: "GPU-ed3558e1-4b9e-d89e-a1c5-eb305a4fc45d"}
versions: {driver: 13000, cupti: 130001, cuprofile: "0.1.0"}
libcupti: "/usr/local/cuda/targets/x86_64-linux/lib/libcupti.so.13"
counters: []
slowing_columns: []
rows: 42
counted: 0
uncounted: {}
lost: {}
absent: {}
lost_api_calls: 0
lost_nvtx_ranges: 0
budget: null
cut_off: null
unfinished: null
messages: []
