// Which files a process writes: placeholders, ranks and contexts.
#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

Strings logs_of(Job& job, const std::string& name, const std::string& script = "launch k") {
  job.set("CUDA_PROFILE_LOG", name).run(script);
  return job.logs();
}

}  // namespace

TEST_CASE("placeholders are filled in, and missing directories are created") {
  Job job;
  job.set(
      {{"CUDA_PROFILE_LOG", "out/%j/%q{CASE}_%h_%p_%r_%d_%%.csv"}, {"SLURM_JOB_ID", "77"}, {"CASE", "big"}});
  const auto process = job.start("launch k");
  const std::string name = "out/77/big_" + host_name() + "_" + std::to_string(process->pid()) + "_0_0_%.csv";
  CHECK(finish(*process).err == "");
  CHECK(job.files() == Strings{name, name + ".yaml"});
}

TEST_CASE("a placeholder's value cannot leave the directory") {
  for (const char* value : {"../escaped", "..", "a/../../b"}) {
    Job job;
    const Strings logs = logs_of(job.set("CASE", value), "in/side/%q{CASE}/app.csv");
    REQUIRE(logs.size() == 1);
    CHECK(logs[0].starts_with("in/side/"));
  }
}

TEST_CASE("a rank gets its suffix, unless the name tells ranks apart") {
  const Variables expected{{"app.profile.csv", "app.profile.rank3.csv"},
                           {"dir.d/app", "dir.d/app.rank3"},
                           {"app_%r.csv", "app_3.csv"},
                           {"app.3.csv", "app.3.csv"},
                           {"app_rank003.csv", "app_rank003.csv"},
                           {"run_3.csv", "run_3.rank3.csv"},
                           {"dt0.3.csv", "dt0.3.rank3.csv"}};
  for (const auto& name : expected) CHECK(logs_of(Job().as_rank(3), name.first) == Strings{name.second});
  CHECK(logs_of(Job("ranksuffix 0").as_rank(3), "app.csv") == Strings{"app.csv"});
}

TEST_CASE("the innermost launcher gives the rank") {
  const Variables slurm{{"SLURM_PROCID", "0"}, {"SLURM_STEP_ID", "0"}, {"SLURM_NTASKS", "2"}};
  CHECK(logs_of(Job().set(slurm).as_rank(3), "app.csv") == Strings{"app.rank3.csv"});
  CHECK(logs_of(Job().set(slurm), "app.csv") == Strings{"app.rank0.csv"});
  CHECK(logs_of(Job().set("SLURM_PROCID", "0").set("RANK", "5"), "app.csv") == Strings{"app.csv"});
}

TEST_CASE("with %d every context has a log, if only a header") {
  Job job;
  CHECK(logs_of(job, "c%d.csv", "create; create; launch k") == Strings{"c0.csv", "c1.csv"});
  CHECK(job.log("c0.csv").size() == 0);
  CHECK(job.log("c0.csv").header.size() == 6);
  CHECK(job.log("c1.csv").header.at(2) == "# CUDA_CONTEXT 2");
  CHECK(job.log("c1.csv").methods() == Strings{"k"});
}

TEST_CASE("without %d the first context that works takes the plain name") {
  Job job;
  const std::string script =
      "create; create; create; launch first us=50000; use 1; launch second; use 2; memset";
  CHECK(logs_of(job.as_rank(3), "profile.log", script) ==
        Strings{"profile.rank3.ctx1.log", "profile.rank3.log"});
  CHECK(job.log("profile.rank3.log").methods() == Strings{"first", "memset"});
  CHECK(job.log("profile.rank3.ctx1.log").methods() == Strings{"second"});
}

TEST_CASE("launch, reset, launch gives both contexts' logs, with counters") {
  Job job("gld_incoherent;warp_serialize");
  job.set("FAKE_GPU_DIR", job.path());
  SUBCASE("a reset") { job.run("launch strided us=9000; memset; reset; launch constant"); }
  SUBCASE("a destroyed context") {
    job.run("create; launch strided us=9000; memset; destroy; create; launch constant");
  }
  CHECK(job.logs() == Strings{"app.csv", "app.ctx1.csv"});
  CHECK(job.log().column("gld_incoherent") == Strings{"229376", ""});
  CHECK(job.log("app.ctx1.csv").column("warp_serialize") == Strings{"253952"});
  for (const std::string& name : job.logs()) CHECK(job.log(name).notes["ended_in_order"] == "true");
}

TEST_CASE("stderr says where the work went once a context has ended") {
  const Job job;
  CHECK(said_once(job.run("launch trial; reset; launch work"),
                  "goes on in " + job.path("app.ctx1.csv").string()));
}

TEST_CASE("with contextsuffix 0 a context goes on in the log of an ended one on its device") {
  Job job("contextsuffix 0;gld_incoherent;sourcelines");
  job.set("FAKE_DEVICES", "2");
  job.run(
      "repeat 3 { launch strided lineinfo; reset }; device 1; launch other; device 0; launch last; create; "
      "launch beside");
  CHECK(job.logs() == Strings{"app.csv", "app.ctx3.csv", "app.ctx5.csv"});
  CHECK(job.log().column("gld_incoherent") == Strings{"229376", "229376", "229376", "0"});
  CHECK(job.log().notes["rows"] == "4");
  CHECK(job.log().notes.total("lost") == 0);
  CHECK(has(read_file(job.path("app.csv.lines.csv")), ",688128"));
  CHECK(logs_of(Job("contextsuffix 0").as_rank(0), "%r_%d", "launch a; reset; launch b") ==
        Strings{"0_0", "0_1"});
}

TEST_CASE("counting outlives a context that ends between counted launches") {
  Job job("gld_incoherent;countersample 3");
  job.run("repeat 2 { launch strided n=2; reset }");
  for (const std::string& name : job.logs()) CHECK(job.log(name).size() == 2);
  CHECK(job.log("app.ctx1.csv").column("gld_incoherent") == Strings{"229376", ""});
}

TEST_CASE(
    "counting ends, and the job goes on, after a context has ended with its instrumented code left over") {
  Job job("gld_incoherent;skipkernels long");
  const Strings said = job.run("launch strided; launch long us=2500000; reset; launch strided");
  CHECK(said_once(said, "a context that had counted kernels was ended while it was busy"));
  CHECK(job.log("app.ctx1.csv").column("gld_incoherent") == Strings{""});
  CHECK(job.log("app.ctx1.csv").notes.number("uncounted.error") == 1);
}

TEST_CASE("contexts on two GPUs take turns at counting") {
  Job job("gld_incoherent");
  job.set("FAKE_DEVICES", "2").run("repeat 3 { device 0; launch strided; device 1; launch plain }");
  CHECK(job.log().column("gld_incoherent") == Strings(3, "229376"));
  CHECK(job.log("app.ctx1.csv").column("gld_incoherent") == Strings(3, "0"));
  CHECK(job.log("app.ctx1.csv").header.at(1) == "# CUDA_DEVICE 1 Fake H100");
}

TEST_CASE("many contexts, one after the other, use up neither descriptors nor threads") {
  Job job;
  const auto process = job.start("repeat 100 { launch k; reset }; touch done; await go");
  REQUIRE(job.await_file("done"));
  const auto entries = [&](const std::string& name) {
    const std::filesystem::directory_iterator list("/proc/" + std::to_string(process->pid()) + "/" + name);
    return std::distance(begin(list), end(list));
  };
  CHECK(job.await_rows(1, "app.ctx99.csv"));
  CHECK(eventually([&] { return entries("fd") < 50 && entries("task") < 20; }));
  job.touch("go");
  CHECK(lines_of(finish(*process).err).size() == 1);
  CHECK(job.logs().size() == 100);
}

TEST_CASE("a log and its notes stay where they are when the program changes directory") {
  Job job;
  std::filesystem::create_directory(job.path("elsewhere"));
  job.run("launch a; chdir elsewhere; launch b");
  CHECK(job.files() == Strings{"app.csv", "app.csv.yaml"});
  CHECK(job.log().notes["rows"] == "2");
}
