#include <unistd.h>

#include "common/support/process.hpp"
#include "tests/unit/support.hpp"

namespace cuprofile::test {
namespace {

ProfileSwitch switch_of(const Variables& variables) { return read_profile_switch(environment_of(variables)); }
Settings settings_of(const Variables& variables) { return load_settings(environment_of(variables)); }
std::string log_of(const Variables& variables) {
  return settings_of(variables).log_name.path(0, true).text();
}
std::string columns_of(const Variables& variables) {
  return join(settings_of(variables).layout({}).names(), ",");
}

TEST_CASE("CUDA_PROFILE is on, off, or off with one message") {
  for (const char* on : {"1", "TRUE", "yes", "On"}) CHECK(switch_of({{"CUDA_PROFILE", on}}).on);
  for (const char* off : {"", "0", "false", "NO", "off"}) {
    CHECK_FALSE(switch_of({{"CUDA_PROFILE", off}}).on);
    CHECK_FALSE(switch_of({{"CUDA_PROFILE", off}}).complaint.has_value());
  }
  const ProfileSwitch other = switch_of({{"CUDA_PROFILE", "2\n3"}});
  CHECK_FALSE(other.on);
  CHECK(other.complaint == "CUDA_PROFILE=2%0A3 is neither 1 nor 0, and counts as 0");
}

TEST_CASE("each COMPUTE_ variable wins over its twin, one by one") {
  CHECK_FALSE(switch_of({{"CUDA_PROFILE", "1"}, {"COMPUTE_PROFILE", "0"}}).on);
  CHECK(switch_of({{"CUDA_PROFILE", "0"}, {"COMPUTE_PROFILE", "1"}}).on);
  CHECK(switch_of({{"CUDA_PROFILE", "1"}, {"COMPUTE_PROFILE", ""}}).on);
  CHECK(log_of({{"CUDA_PROFILE_LOG", "old.log"}, {"COMPUTE_PROFILE_LOG", "new.log"}}) == "new.log");
  CHECK(log_of({{"COMPUTE_PROFILE", "1"}, {"CUDA_PROFILE_LOG", "old.log"}}) == "old.log");
  CHECK(settings_of({{"CUDA_PROFILE_CSV", "1"}, {"COMPUTE_PROFILE_CSV", "0"}}).format == Format::kvp);
  CHECK(settings_of({{"CUDA_PROFILE_CONFIG", "/"}, {"COMPUTE_PROFILE_CONFIG", "/dev/null"}}).complaints ==
        Names{});
}

TEST_CASE("COMPUTE_PROFILE alone implies strict, with the old default name") {
  CHECK(log_of({{"CUDA_PROFILE", "1"}}) == "profile.log");
  CHECK(log_of({{"COMPUTE_PROFILE", "1"}}) == "cuda_profile_0.log");
  CHECK(log_of({{"COMPUTE_PROFILE", "1"}, {"CUDA_PROFILE", "1"}}) == "profile.log");
  CHECK(log_of({{"COMPUTE_PROFILE", "1"}, {"CUPROFILE_OPTIONS", "strict 0"}}) == "profile.log");
  CHECK(log_of({{"CUDA_PROFILE", "1"}, {"CUPROFILE_OPTIONS", "strict"}}) == "cuda_profile_0.log");
}

TEST_CASE("a CSV ends with what the Visual Profiler needs, unless strict") {
  const auto csv_columns = [](const char* options) {
    return columns_of({{"CUDA_PROFILE_CSV", "1"}, {"CUPROFILE_OPTIONS", options}});
  };
  CHECK(csv_columns("") == "method,gputime,cputime,occupancy,streamid,gpustarttimestamp");
  CHECK(csv_columns("memtransfersize;streamid") ==
        "method,gputime,cputime,occupancy,streamid,memtransfersize,gpustarttimestamp");
  CHECK(csv_columns("gpustarttimestamp") == "gpustarttimestamp,method,gputime,cputime,occupancy,streamid");
  CHECK(csv_columns("strict") == "method,gputime,cputime,occupancy");
  CHECK(csv_columns("profilelogformat KVP") == "method,gputime,cputime,occupancy");
}

TEST_CASE("CUPROFILE_OPTIONS applies after the file, and also when the file cannot be read") {
  const TempDir dir;
  write_file(dir / "a.cfg", "branch\ncounterlimit 1\n");
  Variables variables = {{"CUDA_PROFILE_CONFIG", dir / "a.cfg"},
                         {"CUPROFILE_OPTIONS", "counterlimit 2; local_load # a comment;bogus"}};
  const Config config = settings_of(variables).config;
  CHECK(plan_counters(config).names() == Names{"branch", "local_load"});
  CHECK(config.rejections.at(0).entry.origin == "CUPROFILE_OPTIONS:3");
  variables["CUDA_PROFILE_CONFIG"] = dir / "missing.cfg";
  CHECK(plan_counters(settings_of(variables).config).names() == Names{"local_load"});
}

TEST_CASE("no bytes in CUPROFILE_OPTIONS make the settings fail") {
  for (const char* options : {"\xe0\x80\x80;branch", "\xff\xfe;branch", "{\\rtf;branch"}) {
    CHECK(settings_of({{"CUPROFILE_OPTIONS", options}}).config.counters.size() == 1);
  }
}

TEST_CASE("the log's name gets this process's values") {
  CHECK(log_of({{"CUDA_PROFILE_LOG", "%j/%h.%p.log"}, {"SLURM_JOB_ID", "77"}}) ==
        concat("77/", host_name(), ".", getpid(), ".log"));
  CHECK(log_of({{"CUDA_PROFILE_LOG", "logs/"}, {"PMI_RANK", "2"}}) == "logs/profile.rank2.log");
  CHECK(log_of({{"PMI_RANK", "2"}, {"CUPROFILE_OPTIONS", "ranksuffix 0"}}) == "profile.log");
}

TEST_CASE("values that are probably slips get a message") {
  CHECK_CONTAINS(settings_of({{"CUDA_PROFILE_CSV", "csv"}}).complaints.at(0), "CUDA_PROFILE_CSV=csv");
  CHECK_CONTAINS(settings_of({{"CUDA_PROFILE_LOG", "a%i.log"}}).complaints.at(0), "'%i' is no placeholder");
  CHECK_CONTAINS(settings_of({{"CUDA_PROFILE_LOG", "~/a.log"}}).complaints.at(0), "$HOME");
}

TEST_CASE("ranks and counterranks; the first profiled rank speaks for the job") {
  const auto on_rank = [](const char* rank) {
    return settings_of({{"PMI_RANK", rank}, {"CUPROFILE_OPTIONS", "ranks 6,4-5;counterranks 5"}});
  };
  CHECK_FALSE(on_rank("0").profiles_this_rank());
  CHECK_FALSE(on_rank("0").speaks_for_the_job());
  CHECK(on_rank("4").profiles_this_rank());
  CHECK(on_rank("4").speaks_for_the_job());
  CHECK_FALSE(on_rank("4").counts_on_this_rank());
  CHECK(on_rank("5").counts_on_this_rank());
  CHECK_FALSE(on_rank("5").speaks_for_the_job());
  CHECK(settings_of({}).speaks_for_the_job());
}

TEST_CASE("countersample 1 is no sampling") {
  CHECK_FALSE(settings_of({{"CUPROFILE_OPTIONS", "countersample 1"}}).samples());
  CHECK(settings_of({{"CUPROFILE_OPTIONS", "countersample 2"}}).samples());
  CHECK(settings_of({{"CUPROFILE_OPTIONS", "counterbudget 2"}}).samples());
}

}  // namespace
}  // namespace cuprofile::test
