# The counter map. The build compiles it into the shim and the command, and docs/counters.md follows from it.
#
# A counter is the sum of its parts:
#   sass      SASS metrics without their prefix `smsp__sass_`, evaluated for each instruction:
#               add, subtract   what is summed and what is taken off; an instruction gives 0 at least
#               at              only instructions at which one of these counts
#               with            only instructions at which this counts too
#               unless          no value for a launch in which one of these counts: bulk copies (TMA) show no sectors
#             A name that ends in `?` is left out on chips that lack it.
#   hardware  a metric of the range profiler
#   launch    blocks, warps or threads, from the launch's shape
# Further keys:
#   beside_sass  instrumentation does not distort the hardware part, so it may share a run with SASS counters
#   fallback     the counter that takes this one's place where the hardware part cannot be had
#   viewer       the Visual Profiler shows it

counters:
  # The eleven of CUDA 1.0, and the two halves of warp_serialize.
  - name: gld_coherent
    meaning: 32-byte sectors that the global loads would need if perfectly coalesced
    unit: sectors
    sass:
      add: [sectors_mem_global_ideal]
      at: &loads [inst_executed_op_global_ld, "inst_executed_op_ldgsts?"]
      unless: &bulk_loads ["inst_executed_op_tma_ld?"]
  - name: gld_incoherent
    meaning: Sectors that the global loads needed beyond that; 0 means perfectly coalesced
    unit: sectors
    sass: {add: [sectors_mem_global], subtract: [sectors_mem_global_ideal], at: *loads}
  - name: gst_coherent
    meaning: 32-byte sectors that the global stores would need if perfectly coalesced
    unit: sectors
    sass:
      add: [sectors_mem_global_ideal]
      at: &stores [inst_executed_op_global_st]
      unless: &bulk_stores ["inst_executed_op_tma_st?"]
  - name: gst_incoherent
    meaning: Sectors that the global stores needed beyond that; 0 means perfectly coalesced
    unit: sectors
    sass: {add: [sectors_mem_global], subtract: [sectors_mem_global_ideal], at: *stores}
  - name: local_load
    meaning: Warp instructions that read local memory
    unit: instructions
    sass: {add: [inst_executed_op_local_ld]}
    viewer: true
  - name: local_store
    meaning: Warp instructions that write local memory
    unit: instructions
    sass: {add: [inst_executed_op_local_st]}
    viewer: true
  - name: branch
    meaning: Warp branch instructions
    unit: instructions
    sass: {add: [inst_executed_op_branch]}
    viewer: true
  - name: divergent_branch
    meaning: Warp branch instructions at which the warp split
    unit: instructions
    sass: {add: [branch_targets_threads_divergent]}
    viewer: true
  - name: instructions
    meaning: Warp instructions
    unit: instructions
    sass: {add: [inst_executed]}
  - name: warp_serialize
    meaning: Extra passes caused by address conflicts in shared or constant memory
    unit: passes
    sass: &conflicts
      add: &wavefronts [l1tex_pipe_lsu_wavefronts_mem_shared]
      subtract: &ideal_wavefronts [l1tex_pipe_lsu_wavefronts_mem_shared_ideal]
    hardware: sm__idc_divergent_instruction_replays.sum
    beside_sass: true
    fallback: shared_serialize
  - name: shared_serialize
    meaning: Extra passes caused by bank conflicts in shared memory
    unit: passes
    sass: *conflicts
  - name: constant_serialize
    meaning: Extra passes caused by a warp reading several addresses of constant memory
    unit: passes
    hardware: sm__idc_divergent_instruction_replays.sum
    beside_sass: true
  - name: cta_launched
    meaning: Blocks launched
    unit: blocks
    launch: blocks

  # Later names that follow from the launch.
  - {name: sm_cta_launched, meaning: Blocks launched, unit: blocks, launch: blocks, viewer: true}
  - {name: warps_launched, meaning: Warps launched, unit: warps, launch: warps, viewer: true}
  - {name: threads_launched, meaning: Threads launched, unit: threads, launch: threads}

  # Later names from SASS metrics.
  - {name: gld_request, meaning: Warp instructions that read global memory, unit: instructions, sass: {add: *loads, unless: *bulk_loads}}
  - {name: gst_request, meaning: Warp instructions that write global memory, unit: instructions, sass: {add: *stores, unless: *bulk_stores}}
  - name: gld_total
    meaning: 32-byte sectors that the global loads needed
    unit: sectors
    sass: {add: [sectors_mem_global], at: *loads, unless: *bulk_loads}
  - name: gst_total
    meaning: 32-byte sectors that the global stores needed
    unit: sectors
    sass: {add: [sectors_mem_global], at: *stores, unless: *bulk_stores}
  - {name: inst_executed, meaning: Warp instructions, unit: instructions, sass: {add: [inst_executed]}, viewer: true}
  - name: thread_inst_executed
    meaning: Instructions, counted for each active thread
    unit: instructions
    sass: {add: [thread_inst_executed]}
    viewer: true
  - name: not_predicated_off_thread_inst_executed
    meaning: Instructions, counted for each active thread whose predicates were true
    unit: instructions
    sass: {add: [thread_inst_executed_pred_on]}
    viewer: true
  - name: shared_load
    meaning: Warp instructions that read shared memory
    unit: instructions
    sass: {add: &shared_loads [inst_executed_op_shared_ld]}
    viewer: true
  - name: shared_store
    meaning: Warp instructions that write shared memory
    unit: instructions
    sass: {add: &shared_stores [inst_executed_op_shared_st]}
    viewer: true
  - name: l1_shared_bank_conflict
    meaning: Extra passes caused by bank conflicts in shared memory
    unit: passes
    sass: *conflicts
  - name: shared_load_replay
    meaning: Extra passes caused by bank conflicts of shared memory loads
    unit: passes
    sass: {add: *wavefronts, subtract: *ideal_wavefronts, at: *shared_loads}
  - name: shared_store_replay
    meaning: Extra passes caused by bank conflicts of shared memory stores
    unit: passes
    sass: {add: *wavefronts, subtract: *ideal_wavefronts, at: *shared_stores}
  - name: l1_shared_load_transactions
    meaning: Passes through shared memory for loads
    unit: passes
    sass: {add: *wavefronts, at: *shared_loads}
  - name: l1_shared_store_transactions
    meaning: Passes through shared memory for stores
    unit: passes
    sass: {add: *wavefronts, at: *shared_stores}
  - name: local_load_transactions
    meaning: 32-byte sectors that the local loads needed
    unit: sectors
    sass: {add: [sectors_mem_local], at: [inst_executed_op_local_ld]}
  - name: local_store_transactions
    meaning: 32-byte sectors that the local stores needed
    unit: sectors
    sass: {add: [sectors_mem_local], at: [inst_executed_op_local_st]}
  - name: atom_count
    meaning: Warp instructions that are atomics
    unit: instructions
    sass: {add: [inst_executed_op_atom]}
    viewer: true
  - name: gred_count
    meaning: Warp instructions that are reductions in global memory (atomics whose result is unused)
    unit: instructions
    sass: {add: [inst_executed_op_global_red]}
    viewer: true
  - name: gld_inst_8bit
    meaning: Global loads of 8 bits, counted for each thread
    unit: loads
    sass: {add: [thread_inst_executed_op_global_pred_on], at: [inst_executed_op_global_ld], with: inst_executed_op_memory_8b}
    viewer: true
  - name: gld_inst_16bit
    meaning: Global loads of 16 bits, counted for each thread
    unit: loads
    sass: {add: [thread_inst_executed_op_global_pred_on], at: [inst_executed_op_global_ld], with: inst_executed_op_memory_16b}
    viewer: true
  - name: gld_inst_32bit
    meaning: Global loads of 32 bits, counted for each thread
    unit: loads
    sass: {add: [thread_inst_executed_op_global_pred_on], at: [inst_executed_op_global_ld], with: inst_executed_op_memory_32b}
    viewer: true
  - name: gld_inst_64bit
    meaning: Global loads of 64 bits, counted for each thread
    unit: loads
    sass: {add: [thread_inst_executed_op_global_pred_on], at: [inst_executed_op_global_ld], with: inst_executed_op_memory_64b}
    viewer: true
  - name: gld_inst_128bit
    meaning: Global loads of 128 bits, counted for each thread
    unit: loads
    sass: {add: [thread_inst_executed_op_global_pred_on], at: [inst_executed_op_global_ld], with: inst_executed_op_memory_128b}
    viewer: true
  - name: gst_inst_8bit
    meaning: Global stores of 8 bits, counted for each thread
    unit: stores
    sass: {add: [thread_inst_executed_op_global_pred_on], at: *stores, with: inst_executed_op_memory_8b}
    viewer: true
  - name: gst_inst_16bit
    meaning: Global stores of 16 bits, counted for each thread
    unit: stores
    sass: {add: [thread_inst_executed_op_global_pred_on], at: *stores, with: inst_executed_op_memory_16b}
    viewer: true
  - name: gst_inst_32bit
    meaning: Global stores of 32 bits, counted for each thread
    unit: stores
    sass: {add: [thread_inst_executed_op_global_pred_on], at: *stores, with: inst_executed_op_memory_32b}
    viewer: true
  - name: gst_inst_64bit
    meaning: Global stores of 64 bits, counted for each thread
    unit: stores
    sass: {add: [thread_inst_executed_op_global_pred_on], at: *stores, with: inst_executed_op_memory_64b}
    viewer: true
  - name: gst_inst_128bit
    meaning: Global stores of 128 bits, counted for each thread
    unit: stores
    sass: {add: [thread_inst_executed_op_global_pred_on], at: *stores, with: inst_executed_op_memory_128b}
    viewer: true

  # Later names from the hardware.
  - name: active_warps
    meaning: Resident warps, summed over all cycles and multiprocessors
    unit: warps
    hardware: sm__warps_active.sum
    viewer: true
  - name: active_cycles
    meaning: Cycles with at least one resident warp, summed over the multiprocessors
    unit: cycles
    hardware: sm__cycles_active.sum
    viewer: true
  - name: elapsed_cycles_sm
    meaning: Cycles elapsed, summed over the multiprocessors
    unit: cycles
    hardware: sm__cycles_elapsed.sum
    viewer: true
  - name: inst_issued
    meaning: Warp instructions issued, replays included
    unit: instructions
    hardware: smsp__inst_issued.sum
  - name: atom_cas_count
    meaning: Warp instructions that are compare-and-swap in global memory or through a generic address
    unit: instructions
    hardware: smsp__inst_executed_op_generic_atom_dot_cas.sum
  - name: l1_global_load_hit
    meaning: 32-byte sectors of global loads that hit in L1 (the old counter counted 128-byte lines)
    unit: sectors
    hardware: l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum
  - name: l1_global_load_miss
    meaning: 32-byte sectors of global loads that missed in L1 (the old counter counted 128-byte lines)
    unit: sectors
    hardware: l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_miss.sum
  - name: l1_local_load_hit
    meaning: 32-byte sectors of local loads that hit in L1 (the old counter counted 128-byte lines)
    unit: sectors
    hardware: l1tex__t_sectors_pipe_lsu_mem_local_op_ld_lookup_hit.sum
  - name: l1_local_load_miss
    meaning: 32-byte sectors of local loads that missed in L1 (the old counter counted 128-byte lines)
    unit: sectors
    hardware: l1tex__t_sectors_pipe_lsu_mem_local_op_ld_lookup_miss.sum
  - name: l1_local_store_hit
    meaning: 32-byte sectors of local stores that hit in L1 (the old counter counted 128-byte lines)
    unit: sectors
    hardware: l1tex__t_sectors_pipe_lsu_mem_local_op_st_lookup_hit.sum
  - name: l1_local_store_miss
    meaning: 32-byte sectors of local stores that missed in L1 (the old counter counted 128-byte lines)
    unit: sectors
    hardware: l1tex__t_sectors_pipe_lsu_mem_local_op_st_lookup_miss.sum
  - name: tex_cache_hit
    meaning: 32-byte sectors of texture and surface accesses that hit in L1
    unit: sectors
    hardware: l1tex__t_sectors_pipe_tex_lookup_hit.sum
  - name: tex_cache_miss
    meaning: 32-byte sectors of texture and surface accesses that missed in L1
    unit: sectors
    hardware: l1tex__t_sectors_pipe_tex_lookup_miss.sum

# Parts of the names of kernels that wait for other GPUs. They are not counted, and no counted launch waits for them.
communication_kernels:
  - nccl
  - msccl
  - nvshmem
  - _on_stream_kernel     # NVSHMEM's collectives
  - cross_device_reduce_  # vLLM and SGLang
  - multimem_             # PyTorch's symmetric memory, like the next two
  - _shot_all_reduce
  - symmetric_memory
  - ShotAllReduce         # TensorRT-LLM
  - deep_ep
  - userbuffers_          # Transformer Engine

# Old names without an honest equivalent, as shell patterns. The first match gives the message.
# Where `nearest` is a list, the later names are for chips that cannot count the first.
retired:
  - {names: "gld_*b", reason: &sized "every transaction is a 32-byte sector now", nearest: gld_total}
  - {names: "gst_*b", reason: *sized, nearest: gst_total}
  - {names: "__l1_global_load_transactions", reason: *sized, nearest: gld_total}
  - {names: "__l1_global_store_transactions", reason: *sized, nearest: gst_total}
  - {names: "global_store_transaction", reason: *sized, nearest: gst_total}
  - {names: "global_ld_mem_divergence_replays", reason: &replays "an access that spans lines is no longer replayed", nearest: gld_incoherent}
  - {names: "global_st_mem_divergence_replays", reason: *replays, nearest: gst_incoherent}
  - {names: "uncached_global_load_transaction", reason: "all global loads pass through L1 now", nearest: l1_global_load_miss}
  - {names: "prof_trigger_0?", reason: "CUPTI has no metric for __prof_trigger on today's GPUs", nearest: inst_executed}
  - {names: "inst_issued[12]*", reason: "today's schedulers do not issue instructions in pairs", nearest: inst_issued}
  - {names: "thread_inst_executed_?", reason: "it counted one pipeline of a Fermi multiprocessor", nearest: thread_inst_executed}
  - names: "fb*_subp?_read_sectors"
    reason: &dram "it counted one part of an old GPU's memory interface"
    nearest: [dram__sectors_read.sum, dram__sectors_op_read.sum, lts__t_sectors_op_read_lookup_miss.sum]
  - names: "fb*_subp?_write_sectors"
    reason: *dram
    nearest: [dram__sectors_write.sum, dram__sectors_op_write.sum, lts__t_sectors_op_write_lookup_miss.sum]
  - {names: "l2_subp?_read_sector_misses", reason: &slice "it counted one slice of an old GPU's L2 cache", nearest: lts__t_sectors_op_read_lookup_miss.sum}
  - {names: "l2_subp?_write_sector_misses", reason: *slice, nearest: lts__t_sectors_op_write_lookup_miss.sum}
  - {names: "l2_subp?_*hit_sectors", reason: *slice, nearest: lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum}
  - names: "l2_subp?_read_sysmem_*"
    reason: *slice
    nearest: [lts__t_sectors_aperture_sysmem_op_read.sum, syslts__t_sectors_aperture_sysmem_op_read.sum]
  - names: "l2_subp?_write_sysmem_*"
    reason: *slice
    nearest: [lts__t_sectors_aperture_sysmem_op_write.sum, syslts__t_sectors_aperture_sysmem_op_write.sum]
  - {names: "l2_subp?_total_read_*", reason: *slice, nearest: lts__t_sectors_op_read.sum}
  - {names: "l2_subp?_total_write_*", reason: *slice, nearest: lts__t_sectors_op_write.sum}
  - {names: "l2_subp?_read_*", reason: *slice, nearest: lts__t_sectors_srcunit_tex_op_read.sum}
  - {names: "l2_subp?_write_*", reason: *slice, nearest: lts__t_sectors_srcunit_tex_op_write.sum}
  - {names: "tex?_cache_sector_misses", reason: &texture "it counted one texture cache, and those are part of L1 now", nearest: tex_cache_miss}
  - names: "tex?_cache_sector_queries"
    reason: *texture
    nearest: [l1tex__t_sectors_pipe_tex.sum, l1tex__t_requests_pipe_tex_mem_texture.sum]
  - {names: "rocache_*", reason: "the read-only cache is part of L1 now", nearest: gld_request}
