// Which findings made stacks give, and with which cures.

#include "tests/host/made_stacks.hpp"

namespace cuprofile::test {
namespace {

TEST_CASE("known chores have their own words and cures") {
  CHECK_HOLDS(
      MadeStacks().loop_in({"step /a/t.py 4", "save " + site_packages + "torch/serialization.py 9"}).text(),
      "for step, t.py:4, which saves a checkpoint in torch.save.");
  CHECK_HOLDS(MadeStacks()
                  .loop_in({"step /a/t.py 4", "backend_compile " + site_packages + "jax/_src/compiler.py 9"})
                  .text(),
              "for step, t.py:4, which compiles with XLA.");
  CHECK_HOLDS(MadeStacks()
                  .loop_in({"step /a/t.py 4", "fetch " + site_packages + "torch/utils/data/_utils/fetch.py 9",
                            "read /a/d.py 2"})
                  .text(),
              "num_workers");
  CHECK_HOLDS(MadeStacks().loop_in({"step /a/t.py 4"}, "gc").text(), "gc.freeze()");
  CHECK_HOLDS(
      MadeStacks().loop_in({"step /a/t.py 4", "cuStreamSynchronize /lib/libcuda.so.1"}, "cuda").text(),
      "another GPU");
  CHECK_LACKS(MadeStacks().loop_in({"step /a/t.py 4"}, "profiler").text(), "The GPU waits ~");
}

TEST_CASE("small functions that matter together are one finding, of their caller") {
  MadeStacks made;
  std::vector<long> parts;
  parts.reserve(8);
  for (int i = 0; i < 8; ++i)
    parts.push_back(made.stack({"<module> /a/t.py 1", "search /a/t.py 5", concat("part", i, " /a/t.py 9")}));
  for (int step = 0; step < 20; ++step) {
    made.kernel(160 * a_ms);
    for (const long part : parts) made.idle_in(part, 5 * a_ms);
  }
  made.kernel(160 * a_ms);
  CHECK_HOLDS(made.text(),
              "1. The GPU waits ~800.00ms (19%) for search, t.py:5, which calls part0 and others.");
  CHECK(finding_kinds({made.path()}) == "host_line");
}

TEST_CASE("a phase of host work is one finding, which names its largest part") {
  const auto findings = [](bool search_launches) {
    MadeStacks made;
    const auto under_search = [&](const std::string& function) {
      return made.stack({"main /a/gmx", "do_md /a/libgromacs.so", "pair_search /a/libgromacs.so",
                         function + " /a/libgromacs.so"});
    };
    const long pair_list = under_search("make_pair_list");
    const std::array parts{under_search("sort"), under_search("grid"), under_search("combine")};
    made.launches(
        search_launches ? under_search("launch") : made.stack({"main /a/gmx", "do_md /a/libgromacs.so"}),
        "step");
    for (int step = 0; step < 20; ++step) {
      made.kernel(100 * a_ms);
      made.idle_in(pair_list, 50 * a_ms, "running");
      for (const long part : parts) made.idle_in(part, 5 * a_ms, "running");
    }
    made.kernel(100 * a_ms);
    return std::pair(made.text(), made.report()["findings"].size());
  };
  const auto [text, count] = findings(false);
  CHECK(count == 1);
  CHECK_HOLDS(text, "of the time, above all for pair_search, libgromacs.so.");
  CHECK_HOLDS(text,
              "~1.3000s (38%) for pair_search, libgromacs.so, above all for make_pair_list, libgromacs.so.");
  // A function that launches the work is the step itself, and its parts have cures of their own.
  CHECK_HOLDS(findings(true).first, "~1.0000s (29%) for make_pair_list, libgromacs.so, which computes.");
}

TEST_CASE("what the step's other callees leave is no finding beside a far larger cause") {
  const auto findings = [](std::uint64_t largest_ns) {
    MadeStacks made;
    const auto under_step = [&](const std::string& function) {
      return made.stack({"<module> /a/t.py 1", "step /a/t.py 5", function + " /a/t.py 9"});
    };
    const long largest = under_step("log");
    const std::array parts{under_step("scale"), under_step("clip"), under_step("count")};
    made.launches(under_step("forward"), "step");
    for (int step = 0; step < 20; ++step) {
      made.kernel(100 * a_ms);
      made.idle_in(largest, largest_ns);
      for (const long part : parts) made.idle_in(part, 5 * a_ms);
    }
    made.kernel(100 * a_ms);
    return made.report()["findings"].size();
  };
  CHECK(findings(50 * a_ms) == 1);
  CHECK(findings(20 * a_ms) == 2);
}

/// Each of the stacks has 25 ms of each step.
Json findings_with(const std::vector<std::pair<Strings, std::string>>& stacks_and_states) {
  MadeStacks made;
  std::vector<long> stacks;
  stacks.reserve(stacks_and_states.size());
  for (const auto& [frames, state] : stacks_and_states) stacks.push_back(made.stack(frames));
  for (int step = 0; step < 20; ++step) {
    made.kernel(50 * a_ms);
    for (std::size_t i = 0; i < stacks.size(); ++i)
      made.idle_in(stacks[i], 25 * a_ms, stacks_and_states[i].second);
  }
  made.kernel(50 * a_ms);
  return made.report()["findings"];
}

TEST_CASE("a line that is slow only as it launches much is bound by its launches") {
  const auto first_finding = [](long launches_a_step) {
    MadeStacks made;
    const long line = made.stack({"<module> /a/t.py 1", "step /a/t.py 5"});
    for (int step = 0; step < 2000; ++step) {
      made.kernel(a_ms);
      made.tiny_gap_in(line, a_ms, step % 5 == 0, "running");
      if (step % (20 / launches_a_step) == 0) made.launches(line, "step");
    }
    made.kernel(a_ms);
    return made.report()["findings"].at(0);
  };
  CHECK(first_finding(10)["kind"] == "launch_bound");
  CHECK(first_finding(10)["place"] == "/a/t.py:5");
  CHECK(first_finding(1)["kind"] == "host_line");
}

TEST_CASE("a kernel is launched by the caller of the host function that nvcc makes for it") {
  MadeStacks made;
  made.launches(made.stack({"main /a/app", "solve /a/app", "step /a/app", "__device_stub__Z4stepv /a/app"}),
                "step");
  made.kernel(a_ms);
  CHECK(made.report()["activities"].at(0)["launched_from"].at(0)["function"] == "solve");
}

TEST_CASE("many small copies and the messages between them are one finding") {
  MadeStacks made;
  const long copy =
      made.stack({"<module> /a/t.py 1", "exchange /a/t.py 5", "cudaMemcpy /cuda/libcudart.so.13"});
  const long send = made.stack({"<module> /a/t.py 1", "exchange /a/t.py 6", "MPI_Send /mpi/libmpi.so.40"});
  for (int step = 0; step < 50; ++step) {
    made.kernel(10 * a_ms);
    for (int piece = 0; piece < 40; ++piece) {
      made.copy("memcpyDtoH", 2000, 512);
      made.tiny_gap_in(piece % 20 == 0 ? copy : send, a_ms / 2, piece % 10 == 0,
                       piece % 20 == 0 ? "cuda" : "mpi");
      if (piece % 20 == 0) made.launches(copy, "memcpyDtoH");
    }
  }
  made.kernel(10 * a_ms);
  const Json findings = made.report()["findings"];
  REQUIRE(findings.size() == 1);
  CHECK_HOLDS(findings[0]["cure"].get<std::string>(), "about 39 copies a step");
  CHECK(findings[0]["stake_us"].get<double>() == doctest::Approx(1e6).epsilon(0.02));
}

TEST_CASE("a helper thread's waits are not the program's") {
  const auto kinds = [](const Strings& waiting) {
    MadeStacks made;
    made.stack({"step /a/t.py 5"});
    const long waits = made.stack(waiting);
    for (int step = 0; step < 2000; ++step) {
      made.kernel(100'000);
      made.wait(waits, "copy");
      made.idle(100'000);
    }
    made.launches(made.stack({"step /a/t.py 5"}), "step");
    made.kernel(100'000);
    return made.report()["findings"].at(0)["kind"];
  };
  CHECK(kinds({"step /a/t.py 7"}) == "drain");
  CHECK(kinds({"Transfer " + site_packages + "jax_plugins/xla_cuda_plugin.so"}) == "launch_bound");
}

TEST_CASE("a line that waits only to send something is not told to read less") {
  const auto cure = [](const char* copy) {
    MadeStacks made;
    const long line = made.stack({"step /a/t.py 7"});
    for (int step = 0; step < 2000; ++step) {
      made.kernel(100'000);
      made.wait(line, "synchronize");
      made.idle(100'000);
    }
    made.launches(line, copy);
    made.kernel(100'000);
    return made.report()["findings"].at(0)["cure"].get<std::string>();
  };
  CHECK_HOLDS(cure("memcpyHtoDasync"), "Send constants once");
  CHECK_HOLDS(cure("memcpyDtoHasync"), "keep results there");
}

TEST_CASE("anomaly detection is one finding, with the slow operations and the reads that it brings") {
  MadeStacks made;
  const std::string forward = "forward /a/t.py 7";
  const long operation = made.stack({forward});
  const long recording = made.stack({forward, "format_stack " + site_packages + "torch/fx/traceback.py 3"});
  const long check =
      made.stack({"torch::autograd::Engine::evaluate " + site_packages + "torch/libtorch_cpu.so"});
  for (int step = 0; step < 20; ++step) {
    made.kernel(10 * a_ms);
    made.idle_in(recording, 30 * a_ms);
    made.kernel(10 * a_ms);
    made.idle_in(operation, 30 * a_ms, "running");
    for (int gradient = 0; gradient < 200; ++gradient) {
      made.kernel(20'000);
      made.wait(check, "synchronize");
      made.idle(100'000);
    }
  }
  made.launches(operation, "step");
  made.kernel(10 * a_ms);
  const Json findings = made.report()["findings"];
  REQUIRE(findings.size() == 1);
  CHECK(findings[0]["kind"] == "anomaly_detection");
  CHECK(findings[0]["place"].is_null());
  // The first two long gaps are start-up.
  CHECK(findings[0]["stake_us"].get<double>() == doctest::Approx(19 * 60'000 + 20 * 20'000).epsilon(0.02));
}

TEST_CASE("XLA's thread that copies a NumPy argument gets the cure for that") {
  MadeStacks made;
  made.launches(made.stack({"step /a/t.py 5"}), "step");
  made.loop_in({"xla::CommonPjRtClient::Linearize " + site_packages + "jax_plugins/xla_cuda_plugin.so"},
               "running");
  CHECK_HOLDS(made.text(), "(no Python line), which copies NumPy arrays for the GPU");
  CHECK_HOLDS(made.text(), "jax.device_put");
}

TEST_CASE("slow steps in a convolution point to cuDNN's search, and its trials are at stake too") {
  MadeStacks made;
  const long search =
      made.stack({"step /a/t.py 4", "Conv2d._conv_forward " + site_packages + "torch/nn/modules/conv.py 9"});
  for (int step = 1; step <= 200; ++step) {
    made.kernel(step % 50 == 25 ? 110 * a_ms : 10 * a_ms);
    if (step % 50 == 25) made.idle_in(search, 200 * a_ms, "running");
  }
  const Json finding = made.report()["findings"].at(0);
  CHECK_HOLDS(finding["cure"].get<std::string>(), "cudnn.benchmark = False");
  CHECK(finding["stake_us"].get<double>() == doctest::Approx(1.2e6).epsilon(0.01));
}

TEST_CASE("each chore has its cure") {
  const std::map<std::string, std::string> cures{
      {"compile_inner " + site_packages + "torch/_dynamo/convert_frame.py 9", "TORCH_LOGS=recompiles"},
      {"compile " + site_packages + "triton/compiler/compiler.py 9", "tl.constexpr"},
      {"Autotuner._bench " + site_packages + "triton/runtime/autotuner.py 9", "TRITON_PRINT_AUTOTUNING"},
      {"compile_extra " + site_packages + "numba/core/compiler.py 9", "cache=True"},
      {"nvrtcCompileProgram /cuda/libnvrtc.so.13", "Make each kernel once"},
      {"cudnnBackendFinalize /cuda/libcudnn_graph.so.9", "cudnn.benchmark"},
      {"DataLoader._get_iterator " + site_packages + "torch/utils/data/dataloader.py 9",
       "Make the DataLoader once"},
      {"cudaFree /cuda/libcudart.so.13", "Allocate once"},
      {"cudaFreeAsync /cuda/libcudart.so.13", "Do that work"}};
  for (const auto& [frame, cure] : cures)
    CHECK_HOLDS(findings_with({{{"step /a/t.py 4", frame}, "running"}}).at(0)["cure"].get<std::string>(),
                cure);
}

TEST_CASE("one cause is one finding") {
  const auto only = [](const Json& findings) {
    REQUIRE(findings.size() == 1);
    CHECK(findings[0]["stake_us"].get<double>() == doctest::Approx(1e6));
    return findings[0]["place"];
  };
  const std::string fetch = "fetch " + site_packages + "torch/utils/data/_utils/fetch.py 9";
  only(findings_with({{{"step /a/t.py 4", fetch, "decode /a/d.py 2"}, "python"},
                      {{"step /a/t.py 4", fetch, "augment /a/d.py 8"}, "running"}}));
  CHECK(only(findings_with({{{"read /a/t.py 4"}, "python"}, {{"read /a/t.py 4"}, "blocked"}})) ==
        "/a/t.py:4");
  CHECK(only(findings_with({{{"forward /a/t.py 4", "cudaMalloc /cuda/libcudart.so.13"}, "cuda"},
                            {{"tidy /a/t.py 9", "empty_cache " + site_packages + "torch/cuda/memory.py 9"},
                             "cuda"}})) == "/a/t.py:9");
  CHECK(only(findings_with({{{"RunCompiler " + site_packages + "jax_plugins/xla_cuda_plugin.so"}, "running"},
                            {{"step /a/t.py 4", "compile " + site_packages + "jax/_src/compiler.py 9"},
                             "blocked"}})) == "/a/t.py:4");
  CHECK(only(findings_with({{{"forward /a/t.py 4"}, "gil"}, {{"backward /a/t.py 9"}, "gil"}})).is_null());
}

TEST_CASE("the wait for new workers' first batch belongs to their start, and a wait in each step does not") {
  const auto cures = [](bool waits_in_each_step) {
    MadeStacks made;
    const std::string file = site_packages + "torch/utils/data/dataloader.py 9";
    const long starting = made.stack({"train /a/t.py 4", "DataLoader._get_iterator " + file});
    const long waiting = made.stack({"train /a/t.py 4", "DataLoader._get_data " + file});
    for (int step = 1; step < 60; ++step) {
      made.kernel(50 * a_ms);
      if (step % 6 == 0) made.idle_in(starting, 100 * a_ms);
      if (waits_in_each_step) made.idle_in(waiting, 10 * a_ms, "blocked");
      if (step % 6 == 0) made.idle_in(waiting, 60 * a_ms, "blocked");
    }
    return made.text();
  };
  CHECK_HOLDS(cures(false),
              "~1.4400s (33%) for train, t.py:4, which starts and stops a DataLoader's workers.");
  CHECK_LACKS(cures(false), "too slow");
  CHECK_HOLDS(cures(true), "too slow");
}

TEST_CASE("a compiler's garbage collections are a part of its cost") {
  MadeStacks made;
  const long compile =
      made.stack({"step /a/t.py 4", "compile_inner " + site_packages + "torch/_dynamo/convert_frame.py 9"});
  for (int step = 0; step < 20; ++step) {
    made.kernel(100 * a_ms);
    made.idle_in(compile, 45 * a_ms);
    made.idle_in(compile, 5 * a_ms, "gc");
  }
  made.kernel(100 * a_ms);
  CHECK_HOLDS(made.text(),
              "1. The GPU waits ~1.0000s (32%) for step, t.py:4, which compiles with torch.compile.");
}

TEST_CASE("a compiler's ranges and the stacks give one finding, with the function and the line") {
  MadeStacks made;
  made.loop_in({"step /a/t.py 4", "backend_compile " + site_packages + "jax/_src/compiler.py 9"});
  std::string ranges = concat(nvtx_ranges_table.columns, "\n");
  for (std::uint64_t step = 0; step < 20; ++step)
    ranges += concat(made_epoch_ns + (100 * step + 60) * a_ms, ",", 40 * a_ms,
                     ",1,0,0,0,0,0,XlaCompile:#module=jit_f#\n");
  write_file(made.path() + ".nvtx.csv", ranges);
  CHECK_HOLDS(made.text(), "above all while XLA compiles.");
  CHECK_HOLDS(made.text(), "See t.py:4.");
  CHECK(finding_kinds({made.path()}) == "repeated_compiles");
}

TEST_CASE("a pageable copy and the host's part in it are one finding") {
  MadeStacks made;
  const long upload = made.stack({"<module> /a/t.py 20", "upload /a/t.py 4"});
  made.launches(upload, "memcpyHtoD");
  for (int step = 0; step < 20; ++step) {
    made.kernel(50 * a_ms);
    made.idle_in(upload, 10 * a_ms, "cuda");
    made.copy("memcpyHtoD", 40 * a_ms, 1 << 28);
  }
  made.kernel(50 * a_ms);
  const Json findings = made.report()["findings"];
  REQUIRE(findings.size() == 1);
  CHECK(findings[0]["kind"] == "pageable_copies");
  CHECK(findings[0]["place"] == "/a/t.py:4");
  CHECK(findings[0]["stake_us"].get<double>() == doctest::Approx(1e6));
}

TEST_CASE("tiny gaps go to host work that launches nothing, and otherwise to the launches") {
  const auto kinds = [](const Strings& frames, const std::string& state) {
    MadeStacks made;
    made.launches(made.stack({"main /a/app", "solve /a/app"}), "step");
    const long in_gaps = made.stack(frames);
    for (int step = 0; step < 2000; ++step) {
      made.kernel(50'000);
      made.tiny_gap_in(in_gaps, 100'000, step % 50 == 0, state);
    }
    made.write();
    return finding_kinds({made.path()});
  };
  CHECK(kinds({"main /a/app", "solve /a/app"}, "running") == "launch_bound");
  CHECK(kinds({"main /a/app", "solve /a/app", "check /a/app"}, "running") == "host_line");
  CHECK(kinds({"main /a/app", "solve /a/app", "cudaMalloc /a/app"}, "cuda") == "host_line");
}

TEST_CASE("a slow step has its cause") {
  MadeStacks made;
  const long usual = made.stack({"log /a/t.py 3"});
  const long save = made.stack({"save /a/t.py 7"});
  for (int step = 0; step < 60; ++step) {
    made.kernel(50 * a_ms);
    made.idle_in(usual, 5 * a_ms);
    if (step % 20 == 10) made.idle_in(save, 200 * a_ms, "blocked");
  }
  const Json slow = made.report()["host_slow_steps"];
  REQUIRE(slow.size() == 1);
  CHECK(ms_of(slow, "save") == doctest::Approx(600));
  CHECK_HOLDS(made.text(), "In a slow step the GPU waits ~200.00ms for save, t.py:7, which is blocked.");
}

TEST_CASE("many slow steps do not pass for the usual ones") {
  MadeStacks made;
  const long load = made.stack({"load /a/t.py 7"});
  for (int step = 0; step < 90; ++step) {
    made.kernel(20 * a_ms);
    made.idle_in(load, step % 3 == 1 ? 45 * a_ms : 5 * a_ms, "blocked");
  }
  CHECK_HOLDS(made.text(), "In a slow step the GPU waits ~40.0");
}

TEST_CASE(
    "a line that drains the GPU again and again is the finding, and its copy and synchronize count once") {
  MadeStacks made;
  const long item = made.stack({"norm /a/t.py 12"});
  for (int step = 0; step < 20'000; ++step) {
    made.kernel(20'000);
    made.wait(item, "copy");
    made.wait(item, "synchronize");
    made.idle(30'000);
  }
  made.kernel(20'000);
  const Json waits = made.report()["host_waits"];
  REQUIRE(waits.size() == 1);
  CHECK(waits[0]["calls"] == 20'000);
  CHECK(waits[0]["drains"] == 20'000);
  CHECK(waits[0]["idle_after_us"].get<double>() == doctest::Approx(600'000));
  CHECK(finding_kinds({made.path()}) == "drain");
}

}  // namespace
}  // namespace cuprofile::test
