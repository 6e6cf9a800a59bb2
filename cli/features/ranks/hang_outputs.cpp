#include "cli/features/ranks/hang_outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "cli/features/host/outputs.hpp"
#include "cli/job/job_warnings.hpp"
#include "cli/output/units.hpp"
#include "cli/time/advice.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli::many_ranks {
namespace {

constexpr std::size_t most_described_arguments = 3;
constexpr std::size_t groups_on_first_screen = 4;

/// Rounded down, as each is known only to have lasted so long.
std::string rough_time(std::uint64_t ns) {
  const std::uint64_t seconds = ns / 1'000'000'000;
  return seconds < 120    ? concat(seconds, " s")
         : seconds < 7200 ? concat(seconds / 60, " min")
                          : concat(seconds / 3600, " h");
}

/// The words that depend on the number of ranks, and on whether the job is over.
struct Grammar {
  Grammar(const RankSet& ranks, const Hang& hang)
      : is_one(ranks.size() == 1),
        it(is_one ? "it" : "they"),
        its(is_one ? "its" : "their"),
        has(hang.states.is_over ? "had"
            : is_one            ? "has"
                                : "have"),
        is(hang.states.is_over ? (is_one ? "was" : "were") : (is_one ? "is" : "are")) {}

  bool is_one;
  std::string_view it, its, has, is;
};

std::string describe_mismatch(const StuckOperation& stuck, const Job& job) {
  std::vector<std::pair<StuckOperation::Arguments, RankSet>> groups(stuck.callers.begin(),
                                                                    stuck.callers.end());
  std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.second.size(); });
  const bool roots_differ = !stuck.is_between_two && std::ranges::any_of(groups, [&](const auto& group) {
    return std::get<2>(group.first) != std::get<2>(groups[0].first);
  });
  std::vector<std::string> parts;
  for (const auto& [arguments, ranks] : groups) {
    if (parts.size() == most_described_arguments) break;
    const auto& [name, bytes, root] = arguments;
    const bool has_root = !name.starts_with("All") && name != "ReduceScatter";
    parts.push_back(concat(name_of_ranks(job, ranks), " called ", name, " of ", bytes, " bytes",
                           roots_differ && has_root ? concat(" with root ", root) : ""));
  }
  return fmt::format("The ranks disagree on {} {}: {}{}.", stuck.is_between_two ? "message" : "collective",
                     stuck.sequence, join(parts, "; "), groups.size() > parts.size() ? "; and others" : "");
}

std::string describe_waiting(const RankGroup& group, const Hang& hang, const Job& job) {
  const Grammar words(group.ranks, hang);
  const std::string names = capitalized(name_of_ranks(job, group.ranks));
  if (group.state.waited_ns == 0)
    return concat(names, " ", words.is, " left waiting in ", group.state.in, ".");
  return concat(names, " ", words.has, " waited ", rough_time(group.state.waited_ns), " in ", group.state.in,
                ".");
}

std::string describe_awaited(const RankGroup& group, const Hang& hang, const Job& job) {
  const RankState& state = group.state;
  const Grammar words(group.ranks, hang);
  const std::string names = name_of_ranks(job, group.ranks);
  const std::string place = state.place.frame != nullptr ? concat(" in ", state.place.text()) : "";
  if (state.doing == Doing::in_kernel && state.in == untraced_work) {
    return concat("The GPU's work for ", names, hang.states.is_over ? " had" : " has", " not ended after ",
                  rough_time(state.waited_ns),
                  ". It was launched between two trace windows, so it has no name.");
  }
  if (state.doing == Doing::in_kernel) {
    return concat(state.in == "a graph" ? "A graph" : concat("The kernel ", state.in), " of ", names, " ",
                  hang.states.is_over ? "had" : "has", " not ended",
                  state.waited_ns > 0 ? concat(" after ", rough_time(state.waited_ns)) : "", ".");
  }
  if (state.doing == Doing::died) {
    return concat(
        capitalized(names), state.has_surely_died ? " died" : concat(" ", words.has, " fallen silent"),
        state.end->has_heartbeat
            ? concat(": ", words.its, " files end ", rough_time(state.silent_ns), " before the others'.")
            : ".");
  }
  if (state.doing == Doing::unknown || state.end->lacks_calls)
    return concat(capitalized(names), " ", words.has, " no record of it, as that time was not recorded.");
  if (state.doing == Doing::on_host && place.empty() && !hang.begins_in_operation)
    return concat(capitalized(names), " ", words.has, " given ", words.its, " GPU no more work.");
  const std::string why = state.doing == Doing::ended     ? concat(words.has, " ended")
                          : state.doing == Doing::working ? concat(words.is, " still at work", place)
                          : !place.empty()                ? concat(words.is, place)
                                           : concat(words.is, " giving ", words.its, " GPU no work");
  const bool has_peer = hang.begins_in_operation && hang.operations.front().is_between_two;
  const std::string not_there = !hang.begins_in_operation ? concat(words.is, " not waiting")
                                : has_peer                ? concat(words.has, " not called the other half")
                                                          : concat(words.has, " not called it");
  return concat(capitalized(names), " ", not_there, ": ", words.it, " ", why, ".");
}

std::string describe_root(const Hang& hang, const Job& job) {
  if (hang.cause == Hang::Cause::mismatch) return describe_mismatch(hang.operations.front(), job);
  std::vector<std::string> sentences;
  if (hang.waiting) sentences.push_back(describe_waiting(*hang.waiting, hang, job));
  if (hang.awaited) {
    sentences.push_back(describe_awaited(*hang.awaited, hang, job));
  } else if (hang.cause == Hang::Cause::deadlock) {
    sentences.push_back(concat("Every rank ", hang.states.is_over ? "was" : "is",
                               " waiting for another, so this is most likely a deadlock."));
  } else if (hang.begins_in_operation && hang.operations.front().members_without_log == 0 &&
             hang.has_every_rank) {
    sentences.push_back(concat("All of its ranks ", hang.states.is_over ? "had" : "have", " called it."));
  } else {
    sentences.emplace_back("The cause may be a rank that has no log here.");
  }
  return join(sentences, " ");
}

std::string describe_hang(const Hang& hang, const Job& job) {
  std::string root = describe_root(hang, job);
  if (hang.still_ns == 0) return root;
  return hang.states.is_over
             ? concat("The job stood still for its last ", rough_time(hang.still_ns), ". ", root)
             : concat("The job has stood still for ", rough_time(hang.still_ns), ". ", root);
}

std::string cure_of_hang(const Hang& hang, const Job& job) {
  switch (hang.cause) {
    case Hang::Cause::mismatch:
      return "All ranks must call the same operations in the same order. Look for a branch, or a size, that "
             "depends on the rank or on its data.";
    case Hang::Cause::died:
      return "Look at that rank's output, and at its node: it may have crashed, or been killed for want of "
             "memory.";
    case Hang::Cause::kernel:
      return "Look in that kernel for a loop that cannot end, or a barrier or flag that some thread never "
             "reaches.";
    case Hang::Cause::deadlock:
      return "Compare the lines at which the ranks wait: their calls must pair up in one order. If they do, "
             "look at the network.";
    case Hang::Cause::unfinished:
      return "Look at ranks without a log, and then at the network: NCCL_DEBUG=WARN shows NCCL's errors.";
    case Hang::Cause::absent:
      break;
  }
  const RankState* awaited = hang.awaited ? &hang.awaited->state : nullptr;
  if (awaited != nullptr && awaited->doing == Doing::ended)
    return "Give all ranks the same number of steps: that one may have run out of data, or met an error.";
  if (awaited != nullptr && awaited->doing == Doing::on_host && awaited->place.frame == nullptr)
    return concat("This names the line", rerun_with(job));
  return "Look at what that rank does there, and the others do not. If it is only slow, as a checkpoint is, "
         "the job will go on.";
}

std::string place_of_state(const RankState& state) {
  if (state.place.frame == nullptr) return "";
  if (state.doing == Doing::waiting || state.doing == Doing::in_kernel) return state.place.text();
  return concat(state.place.text(), ", which ",
                host_stacks::describe_doing(state.place, state.host_state, state.place.callee));
}

Section::Headline group_headline(const RankGroup& group, const Job& job) {
  constexpr std::size_t widest_label = 13;
  const std::string list = name_ranks(job.ranks, {group.ranks.begin(), group.ranks.end()});
  const std::string place = place_of_state(group.state);
  return {list.size() <= widest_label ? capitalized(list) : count_of(group.ranks.size(), "rank"),
          concat(describe_state(group.state), place.empty() ? "" : ", at ", place)};
}

Cell numbers_of(const Job& job, RankSet ranks) {
  return Cell(Cell::Structure([&job, chosen = std::move(ranks)] {
    Json numbers = Json::array();
    for (const std::size_t rank : chosen) {
      if (const std::optional<unsigned> number = job.ranks[rank].number) numbers.push_back(*number);
    }
    return numbers;
  }));
}

Section summary_section(const Hang* hang, const Job& job) {
  Section section{.key = "hang", .layout = Layout::record, .shown = Shown::nowhere};
  const std::vector<const Hang*> rows(hang != nullptr ? 1 : 0, hang);
  const auto add = column_adder(section, rows);
  add("cause", "", Unit::text, [](const Hang* one) {
    return std::array{
        "mismatch", "absent", "died", "kernel", "deadlock", "unfinished"}[static_cast<std::size_t>(
        one->cause)];
  });
  add("hung_us", "", Unit::time, &Hang::hung_ns);
  add("awaited_ranks", "", Unit::text,
      [&job](const Hang* one) { return numbers_of(job, one->awaited ? one->awaited->ranks : RankSet()); });
  add("text", "", Unit::text, [&job](const Hang* one) { return describe_hang(*one, job); });
  return section;
}

Section states_section(const std::vector<RankGroup>& groups, const Job& job) {
  Section section{.key = "rank_states", .title = "Ranks by what they did last, the odd ones first"};
  const auto add = column_adder(section, groups);
  add("ranks", "", Unit::text, [&job](const RankGroup& group) { return numbers_of(job, group.ranks); });
  add("", "Ranks", Unit::text, [&job](const RankGroup& group) { return name_of_ranks(job, group.ranks); });
  add("still_us", "Still for", Unit::time, [](const RankGroup& group) { return group.state.still_ns; });
  add("state", "", Unit::text, [](const RankGroup& group) {
    return std::array{
        "died", "kernel", "host", "ended", "working", "unknown", "waiting"}[static_cast<std::size_t>(
        group.state.doing)];
  });
  add("", "State", Unit::text, [](const RankGroup& group) { return describe_state(group.state); });
  add("in", "", Unit::text,
      [](const RankGroup& group) { return group.state.in.empty() ? Cell() : Cell(group.state.in); });
  add("name", "The host is in", Unit::name, [](const RankGroup& group) { return group.state.place.text(); });
  host_stacks::add_place_columns(
      section, groups.size(),
      [&](std::size_t row) -> const host_stacks::Place& { return groups[row].state.place; },
      [&](std::size_t row) { return groups[row].state.stack; });
  // Otherwise the first screen has them all.
  if (groups.size() <= groups_on_first_screen) section.shown = Shown::page_only;
  return section;
}

Section operations_section(const Hang& hang, const Job& job) {
  Section section{.key = "stuck_collectives", .title = "NCCL's operations that are stuck", .brief_rows = 5};
  const auto add = column_adder(section, hang.operations);
  const auto state_of = [&hang](std::size_t rank) -> const RankState& {
    return *std::ranges::lower_bound(hang.states.ranks, rank, {}, &RankState::rank);
  };
  const auto absent = [&](bool silent) {
    return [&, silent](const StuckOperation& stuck) {
      RankSet ranks = stuck.absent;
      std::erase_if(ranks, [&](std::size_t rank) {
        return silent != (state_of(rank).doing == Doing::died || state_of(rank).doing == Doing::unknown);
      });
      return numbers_of(job, std::move(ranks));
    };
  };
  add("cause", "", Unit::text, [](const StuckOperation& stuck) {
    return stuck.is_mismatch ? "mismatch" : stuck.absent.empty() ? "unfinished" : "absent";
  });
  add("communicator", "Communicator", Unit::text,
      [](const StuckOperation& stuck) { return fmt::format("{:#x}", stuck.communicator); });
  add("sequence", "", Unit::count, &StuckOperation::sequence);
  add("waited_us", "Waited", Unit::time, &StuckOperation::waited_ns);
  add("waiting_ranks", "", Unit::text,
      [&job](const StuckOperation& stuck) { return numbers_of(job, stuck.waiting); });
  add("absent_ranks", "", Unit::text, absent(false));
  add("silent_ranks", "", Unit::text, absent(true));
  add("text", "What", Unit::name, [&](const StuckOperation& stuck) {
    if (stuck.is_mismatch) return describe_mismatch(stuck, job);
    return concat(capitalized(name_of_ranks(job, stuck.waiting)), " in ", state_of(*stuck.waiting.begin()).in,
                  stuck.absent.empty() ? "" : concat(", without ", name_of_ranks(job, stuck.absent)));
  });
  if (hang.operations.size() < 2) section.shown = Shown::page_only;
  return section;
}

}  // namespace

std::vector<Section::Headline> hang_headlines(const Hang& hang, const Job& job, bool in_full) {
  std::vector<Section::Headline> lines{{"", describe_hang(hang, job)}};
  if (!in_full) return lines;
  const bool has_room = hang.groups.size() <= groups_on_first_screen;
  const std::size_t shown = has_room ? hang.groups.size() : groups_on_first_screen - 1;
  std::size_t others = hang.states.ranks.size();
  for (std::size_t i = 0; i < shown; ++i) {
    lines.push_back(group_headline(hang.groups[i], job));
    others -= hang.groups[i].ranks.size();
  }
  if (!has_room) {
    const bool all_wait = hang.groups[shown].state.doing == Doing::waiting;
    lines.push_back({count_of(others, "rank"),
                     concat(all_wait ? "waiting in " : "in ", hang.groups.size() - shown, " other places")});
  }
  lines.push_back({"", cure_of_hang(hang, job)});
  return lines;
}

Finding hang_finding(const Hang& hang, const Job& job) {
  std::string evidence = describe_root(hang, job);
  evidence.pop_back();
  Finding finding{.kind = "hang", .title = "Hang", .evidence = evidence, .cure = cure_of_hang(hang, job)};
  double still_ns = 0;
  for (const RankState& state : hang.states.ranks) {
    if (state.doing != Doing::working) still_ns += static_cast<double>(state.still_ns);
  }
  if (still_ns > 0) finding.stake_ns = still_ns;
  if (hang.awaited && hang.awaited->state.place.frame != nullptr && hang.cause == Hang::Cause::absent) {
    finding.place = hang.awaited->state.place.frame->where(true);
    finding.place_share = 1;
  }
  return finding;
}

void add_hang_sections(const Hang* hang, const Job& job, bool in_full, Sections& sections) {
  static const Hang none;
  Section summary = summary_section(hang, job);
  if (hang != nullptr) summary.headlines = hang_headlines(*hang, job, in_full);
  sections.emplace(Topic::alarm, std::move(summary));
  sections.emplace(Topic::alarm, states_section((hang != nullptr ? *hang : none).groups, job));
  sections.emplace(Topic::alarm, operations_section(hang != nullptr ? *hang : none, job));
}

}  // namespace cuprofile::cli::many_ranks
