#include "tests/report/browser.hpp"
#include "tests/report/support.hpp"

namespace cuprofile::test {
namespace {

/// Two nodes of a graph overlap on one stream, and a range opens before the first row.
std::string exported_trace() {
  const TempDir dir;
  MadeLog(rank_log(dir.path(), 0), {.options = {"memtransfersize"}, .counters = {"gld_incoherent"}})
      .kernel("_Z4stepPf", 10'000, 90'001, {229376})
      .kernel("left", 200'000, 50'000)
      .kernel("right", 220'000, 50'000);
  MadeLog(rank_log(dir.path(), 1), {.options = {"memtransfersize"}})
      .copy("memcpyHtoD", 20'000, 1000, 4096)
      .text("cut,1.0");
  for (unsigned rank : {0, 1}) write_notes(rank_log(dir.path(), rank), rank, 2);
  write_file(dir / "app.rank0.csv.nvtx.csv",
             concat("start,duration,thread,depth,rows,gputime,slowedrows,slowedgputime,name\n", made_epoch_ns,
                    ",300000,42,0,2,100000,1,90001,forward\n"));
  write_file(dir / "app.rank0.csv.api.csv",
             concat("start,duration,thread,name\n", made_epoch_ns + 1000, ",4000,42,cudaLaunchKernel\n"));
  return cuprofile({"export", "--to", "trace", dir.path(), "-o", "-"}).out;
}

TEST_CASE("a trace has a process for each rank, no overlap on a lane, and counters as arguments") {
  Json trace = Json::parse(exported_trace());
  std::map<std::string, Json> events;
  std::map<Json, Json> lanes;
  for (const Json& event : trace["traceEvents"]) {
    if (event["ph"] == "X") events[event["name"]] = event;
    if (event["name"] == "thread_name") lanes[event["tid"]] = event["args"]["name"];
  }
  CHECK(events.size() == 6);
  Json& step = events["step(float*)"];
  CHECK(events["forward"]["ts"] == 0);
  CHECK(step["ts"] == 10);
  CHECK(step["dur"] == 90.001);
  CHECK(step["args"]["gld_incoherent"] == 229376);
  CHECK(lanes[step["tid"]] == "rank 0: GPU 0 stream 7, slowed by counting");
  CHECK(lanes[events["left"]["tid"]] == "rank 0: GPU 0 stream 7");
  CHECK(lanes[events["right"]["tid"]] == "rank 0: GPU 0 stream 7 (2)");
  CHECK(!events["left"]["args"].contains("gld_incoherent"));
  CHECK(events["memcpyHtoD"]["pid"] != step["pid"]);
  CHECK(events["memcpyHtoD"]["args"]["memtransfersize"] == 4096);
}

// Hands the file to the Performance panel as its "Load profile" button does, and lists the tracks that it
// draws.
const std::string load_in_panel = R"(async (text) => {
  const UI = await import('./ui/legacy/legacy.js');
  const Timeline = await import('./panels/timeline/timeline.js');
  const pause = () => new Promise((done) => setTimeout(done, 100));
  while (!document.querySelector('.root-view')) await pause();
  await UI.ViewManager.ViewManager.instance().showView('timeline');
  const panel = Timeline.TimelinePanel.TimelinePanel.instance();
  await panel.loadFromFile(new File([text], 'trace.json'));
  const tracks = () => panel.getFlameChart().getMainDataProvider();
  while (tracks().timelineData().entryLevels.length === 0) await pause();
  const drawn = {};
  const {entryLevels, groups} = tracks().timelineData();
  entryLevels.forEach((level, index) => {
    const event = tracks().eventByIndex(index);
    drawn[event.name] = {track: groups.findLast((group) => group.startLevel <= level).name, dur: event.dur, args: event.args};
  });
  return drawn;
})";

TEST_CASE("Chromium's Performance panel draws every event" * doctest::skip(!on_path("chromium"))) {
  Browser browser;
  browser.open("devtools://devtools/bundled/trace_app.html");
  Json drawn = browser.evaluate(concat("(", load_in_panel, ")(", Json(exported_trace()).dump(), ")"));
  INFO(drawn.dump());
  CHECK(drawn.size() == 6);
  CHECK(drawn["step(float*)"]["dur"] == 90.001);
  CHECK(drawn["step(float*)"]["args"]["gld_incoherent"] == 229376);
  CHECK_HOLDS(drawn["memcpyHtoD"]["track"].get<std::string>(), "rank 1: GPU 0 stream 7");
}

}  // namespace
}  // namespace cuprofile::test
