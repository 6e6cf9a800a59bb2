#include "common/runs/run_rule.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "common/support/process.hpp"

namespace cuprofile {
namespace {

struct Group {
  std::vector<std::size_t> members;
  std::set<unsigned> ranks;
  std::uint64_t from_ns = UINT64_MAX;
  std::uint64_t until_ns = 0;

  void add(std::size_t index, const RunMember& member) {
    members.push_back(index);
    if (member.rank && member.world_size != 1U) ranks.insert(*member.rank);
    from_ns = std::min(from_ns, member.alive_from_ns);
    until_ns = std::max({until_ns, member.alive_from_ns, member.alive_until_ns});
  }

  bool has_room_for(const Group& later) const {
    return later.from_ns <= until_ns && std::none_of(later.ranks.begin(), later.ranks.end(),
                                                     [&](unsigned rank) { return ranks.contains(rank); });
  }
};

/// Joins groups that were alive at the same time and have no rank in common.
std::vector<Group> join_contemporaries(std::vector<Group> groups, std::span<const RunMember> members) {
  // A bound on the search keeps it linear. More launches than this hardly start at once under one name.
  constexpr std::ptrdiff_t most_candidates = 256;
  std::stable_sort(groups.begin(), groups.end(),
                   [](const Group& a, const Group& b) { return a.from_ns < b.from_ns; });
  std::vector<Group> runs;
  for (Group& group : groups) {
    const auto last = runs.rbegin() + std::min(std::ssize(runs), most_candidates);
    const auto run = std::find_if(runs.rbegin(), last, [&](const Group& r) { return r.has_room_for(group); });
    if (run == last) {
      runs.push_back(std::move(group));
    } else {
      for (const std::size_t index : group.members) run->add(index, members[index]);
    }
  }
  return runs;
}

}  // namespace

Liveness liveness_of_process(const Owner& writer, bool is_here, std::uint64_t updated_ns,
                             std::uint64_t now_ns) {
  if (!is_here || writer.pid == 0) {
    const bool is_silent = updated_ns > 0 && updated_ns < now_ns - to_ns(longest_silence);
    return is_silent ? Liveness::gone : Liveness::unknown;
  }
  const auto pid = static_cast<pid_t>(writer.pid);
  const std::optional<ProcessInfo> process = inspect_process(pid);
  // With /proc mounted `hidepid`, other users' processes are hidden; `getpgid` still finds them.
  if (!process) return getpgid(pid) < 0 ? Liveness::killed : Liveness::unknown;
  const bool same = !process->zombie && (writer.pid_started == 0 || process->started == writer.pid_started);
  return same ? Liveness::running : Liveness::killed;
}

bool same_job(const Owner& a, const Owner& b) {
  // Notes of the first release have no `job_id`.
  return a.job_id == b.job_id || a.run_id == b.run_id || (a.job == b.job && !a.job.empty());
}

std::vector<std::vector<std::size_t>> group_into_runs(std::span<const RunMember> members) {
  std::map<std::string_view, Group> by_id;
  for (std::size_t i = 0; i < members.size(); ++i) by_id[members[i].owner.run_id].add(i, members[i]);

  std::vector<std::vector<std::size_t>> runs;
  using Likeness = std::tuple<std::string_view, unsigned, std::optional<unsigned>, std::string_view>;
  std::map<Likeness, std::vector<Group>> alike;
  for (auto& [id, group] : by_id) {
    const RunMember& first = members[group.members.front()];
    if (id.starts_with(local_id_prefix)) {
      alike[{first.owner.job, first.owner.restart, first.world_size, first.name}].push_back(std::move(group));
    } else {
      runs.push_back(std::move(group.members));
    }
  }
  for (auto& [likeness, groups] : alike) {
    for (Group& run : join_contemporaries(std::move(groups), members)) runs.push_back(std::move(run.members));
  }
  return runs;
}

}  // namespace cuprofile
