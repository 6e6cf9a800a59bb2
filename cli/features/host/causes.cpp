#include "cli/features/host/causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "cli/time/idle_findings.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli::host_stacks {
namespace {

constexpr double least_share_of_a_cause = 0.05;  // Of the time after start-up.
constexpr double nearly_all = 0.8;
constexpr double most_launches_of_a_phase = 0.1;  // Of all launches.

using FunctionKey = std::pair<std::string_view, std::string_view>;

FunctionKey key_of(const Frame& frame) {
  return {frame.function, frame.kind == FrameKind::python ? frame.file : frame.binary};
}

/// The user's frames, the innermost first. The outermost function calls everything, and so says nothing.
std::vector<const Frame*> users_frames(const Place& place) {
  if (!place.is_users) return {};
  std::vector<const Frame*> frames{place.frame};
  frames.insert(frames.end(), place.users_callers.begin(), place.users_callers.end());
  frames.pop_back();
  frames.erase(std::ranges::find(frames, "main", &Frame::function), frames.end());
  return frames;
}

std::string samples_in(const SampledTime& time) {
  return fmt::format("{:.0f} samples in the GPU's gaps", time.samples);
}

bool is_in_slow_steps(const HostCause& cause) {
  return ns_of(cause, in_slow_steps) > nearly_all * cause.time.ns;
}

bool is_convolution_in_slow_steps(const HostCause& cause) {
  double ns = 0;
  for (const IdleStack* idle : cause.stacks) {
    const auto convolves = [](const Frame* frame) { return frame->function.ends_with("._conv_forward"); };
    if (std::ranges::any_of(frames_of(idle->stack), convolves)) ns += idle->time.in_slow_steps.ns;
  }
  return ns > nearly_all * cause.time.ns;
}

class CauseFinder {
 public:
  CauseFinder(const HostProfile& host, const TimeUse& use) : host_(host), use_(use) {
    for (const auto& [name, stacks] : host.launches) {
      for (const LaunchStack& launch : stacks) {
        std::set<FunctionKey> functions;
        std::set<const Frame*> lines;
        for (const Frame* frame : frames_of(launch.stack)) {
          functions.insert(key_of(*frame));
          lines.insert(frame);
        }
        for (const FunctionKey& function : functions) launches_under_[function] += launch.calls.calls;
        for (const Frame* frame : lines) launches_at_[frame] += launch.calls.calls;
        launches_ += launch.calls.calls;
      }
    }
  }

  /// Each culprit that matters by itself, and then each caller whose small ones matter together.
  std::vector<HostCause> find() const {
    std::vector<HostCause> causes;
    std::vector<const IdleStack*> rest;
    for (const IdleCulprit& culprit : with_chores_joined()) {
      const IdleStack& any = *culprit.stacks.front();
      if ((any.place.frame == nullptr && any.state != HostState::gc) || any.state == HostState::profiler)
        continue;
      const IdlePart part = is_apart_from_launching(culprit) ? after_start_up : in_gaps;
      if (is_worth_a_finding(part(culprit.time), use_, least_share_of_a_cause)) {
        causes.push_back(of_culprit(culprit, part));
      } else {
        rest.insert(rest.end(), culprit.stacks.begin(), culprit.stacks.end());
      }
    }
    for (HostCause& cause : causes) take_rest_of_line(cause, rest);
    while (std::optional<HostCause> cause = take_caller(rest)) {
      if (!is_left_over(*cause, causes)) causes.push_back(std::move(*cause));
    }
    join_costs_of_anomaly_detection(causes);
    std::ranges::stable_sort(causes, std::greater(), [](const HostCause& cause) { return cause.time.ns; });
    for (std::size_t i = 0; i < causes.size(); ++i) join_parts_of_a_phase(causes, i);
    for (HostCause& cause : causes) {
      cause.is_launching = is_launching(cause);
      cause.is_convolution = is_convolution_in_slow_steps(cause);
    }
    return causes;
  }

 private:
  static Chore chore_of(const IdleCulprit& culprit) {
    const IdleStack& any = *culprit.stacks.front();
    const bool is_apart =
        any.state == HostState::gc || any.state == HostState::gil || any.state == HostState::profiler;
    return is_apart ? Chore::none : any.place.chore;
  }

  IdleTime time_of(Chore chore) const {
    IdleTime time;
    for (const IdleCulprit& culprit : host_.culprits) {
      if (chore_of(culprit) == chore) time += culprit.time;
    }
    return time;
  }

  /// An emptied cache brings allocations, and new workers the wait for their first batch.
  std::map<Chore, Chore> roots_of_chores() const {
    std::map<Chore, Chore> roots;
    if (time_of(Chore::emptying_cache).after_start_up().ns > 0)
      roots[Chore::allocating] = Chore::emptying_cache;
    const IdleTime awaiting = time_of(Chore::awaiting_loaders);
    if (awaiting.in_slow_steps.ns > nearly_all * awaiting.after_start_up().ns &&
        awaiting.in_slow_steps.ns < 2 * time_of(Chore::starting_loaders).in_slow_steps.ns)
      roots[Chore::awaiting_loaders] = Chore::starting_loaders;
    return roots;
  }

  /// A chore has one cure, in however many functions it is done. So has waiting for the GIL.
  std::vector<IdleCulprit> with_chores_joined() const {
    const std::map<Chore, Chore> roots = roots_of_chores();
    std::vector<IdleCulprit> culprits;
    std::map<Chore, IdleCulprit> by_chore;  // The GIL is under `none`.
    for (const IdleCulprit& culprit : host_.culprits) {
      const Chore chore = chore_of(culprit);
      IdleCulprit& joined = chore == Chore::none && culprit.stacks.front()->state != HostState::gil
                                ? culprits.emplace_back()
                                : by_chore[roots.contains(chore) ? roots.at(chore) : chore];
      joined.stacks.insert(joined.stacks.end(), culprit.stacks.begin(), culprit.stacks.end());
      joined.time += culprit.time;
    }
    for (auto& [chore, culprit] : by_chore) culprits.push_back(std::move(culprit));
    return culprits;
  }

  double launches_under(const Frame& frame) const {
    const auto found = launches_under_.find(key_of(frame));
    return found != launches_under_.end() ? found->second : 0;
  }

  /// Such work is to blame even for tiny gaps, as launching less often would not spare it.
  bool is_apart_from_launching(const IdleCulprit& culprit) const {
    const IdleStack& any = *culprit.stacks.front();
    if (chore_of(culprit) != Chore::none || any.state == HostState::gc || any.state == HostState::gil)
      return true;
    return any.state != HostState::cuda && any.place.is_users && launches_ > 0 &&
           launches_under(*any.place.frame) == 0 &&
           std::ranges::none_of(host_.waits, [&](const WaitSite& site) {
             return site.place.frame != nullptr && key_of(*site.place.frame) == key_of(*any.place.frame);
           });
  }

  /// On a slow host, or in a heavy framework, the gaps between launches grow beyond tiny ones.
  bool is_launching(const HostCause& cause) const {
    constexpr double most_ns_of_a_launch = 150e3;
    const auto launches = launches_at_.find(cause.line);
    if (launches == launches_at_.end() || !(is_plain_work(cause) || is_plain_call(cause))) return false;
    return is_in_brief_gaps(cause) && cause.line_ns < most_ns_of_a_launch * launches->second;
  }

  bool is_plain_call(const HostCause& cause) const {
    return cause.chore == Chore::none && cause.state == HostState::cuda &&
           (cause.callee.empty() || contains(cause.callee, "Launch")) &&
           std::ranges::none_of(host_.waits,
                                [&](const WaitSite& site) { return site.place.frame == cause.line; });
  }

  /// The line to change is that of a chore's root, though others pay for it. And it is the user's, though a
  /// compiler's own threads may do most of the work.
  static IdleCulprit part_to_change(const IdleCulprit& culprit, IdlePart part) {
    const auto of_root = [](const Place& place) {
      return is_among(place.chore, std::array{Chore::emptying_cache, Chore::starting_loaders});
    };
    const auto of_user = [](const Place& place) { return place.is_users; };
    for (const auto is_wanted : std::array<bool (*)(const Place&), 2>{of_root, of_user}) {
      IdleCulprit wanted;
      for (const IdleStack* idle : culprit.stacks) {
        if (!is_wanted(idle->place)) continue;
        wanted.stacks.push_back(idle);
        wanted.time += idle->time;
      }
      if (part(wanted.time).ns > 0) return wanted;
    }
    return culprit;
  }

  static HostCause of_culprit(const IdleCulprit& culprit, IdlePart part) {
    const std::vector<IdleCulprit> to_change{part_to_change(culprit, part)};
    const Blamed blamed = blame(to_change, part).front();
    const Place& place = blamed.top->place;
    const bool is_anywhere = blamed.place() != place.text();
    HostCause cause{.place = blamed.place(),
                    .doing = is_anywhere ? "" : ", which " + blamed.doing,
                    .evidence = concat("it ", blamed.doing, " in ", samples_in(part(culprit.time))),
                    .stacks = culprit.stacks,
                    .time = part(culprit.time),
                    .between_launches_ns = part(culprit.time).ns - culprit.time.in_gaps.ns,
                    .line = is_anywhere ? nullptr : place.frame,
                    .line_ns = blamed.line_share * blamed.time.ns,
                    .chore = chore_of(to_change.front()),
                    .state = blamed.state,
                    .callee = blamed.callee};
    if (blamed.state == HostState::gil) {
      // The lines that wait are not the ones to change.
      cause.evidence = concat(samples_in(cause.time), " wait for it, most in ", cause.place);
      cause.place = "Python's GIL";
      cause.doing.clear();
      cause.line = nullptr;
      return cause;
    }
    if (cause.chore == Chore::detecting_anomalies) {
      // Every operation pays for it, and no stack shows the line that has turned it on.
      cause.place = "autograd's anomaly detection";
      cause.doing = ", which records each operation's stack and checks its gradient";
      cause.line = nullptr;
      return cause;
    }
    if (is_in_slow_steps(cause)) cause.evidence += ", nearly all in slow steps";
    if (!is_anywhere && !place.users_callers.empty()) {
      const Frame& caller = *place.users_callers.front();
      cause.evidence += concat("; it is called from ", caller.name(), ", ", caller.where());
    }
    return cause;
  }

  /// What else a chore's line does, such as the compiler's garbage collections, goes with the same cure.
  static void take_rest_of_line(HostCause& cause, std::vector<const IdleStack*>& rest) {
    if (cause.chore == Chore::none || cause.line == nullptr) return;
    std::erase_if(rest, [&](const IdleStack* idle) {
      if (idle->place.chore != cause.chore || idle->place.text() != cause.place) return false;
      cause.stacks.push_back(idle);
      cause.time += idle->time.in_gaps;
      cause.line_ns += idle->time.in_gaps.ns;
      return true;
    });
  }

  /// Only a part of autograd's anomaly detection shows in Python frames. The rest looks like lines that are
  /// slow to launch.
  void join_costs_of_anomaly_detection(std::vector<HostCause>& causes) const {
    const auto detection = std::ranges::find(causes, Chore::detecting_anomalies, &HostCause::chore);
    if (detection == causes.end()) return;
    std::iter_swap(causes.begin(), detection);
    for (std::size_t i = causes.size(); --i > 0;) {
      const HostCause& part = causes[i];
      if (!is_plain_work(part) || !launches_at_.contains(part.line)) continue;
      join(causes.front(), part);
      causes.front().evidence =
          concat("it and the operations that it slows have ", samples_in(causes.front().time));
      causes.erase(causes.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }

  static void join(HostCause& into, const HostCause& part) {
    into.stacks.insert(into.stacks.end(), part.stacks.begin(), part.stacks.end());
    into.time += part.time;
    into.between_launches_ns += part.between_launches_ns;
  }

  /// The function that launches the work calls everything, so beside a far larger cause it has only the small
  /// change of the whole step. Nobody can act on that.
  bool is_left_over(const HostCause& caller, const std::vector<HostCause>& causes) const {
    return launches_under(*caller.line) > most_launches_of_a_phase * launches_ &&
           std::ranges::any_of(causes, [&](const HostCause& cause) {
             return cause.time.ns > 2 * caller.time.ns && lies_under(cause, *caller.line);
           });
  }

  /// The deepest function whose callees in `rest` matter together, which are then taken out.
  std::optional<HostCause> take_caller(std::vector<const IdleStack*>& rest) const {
    struct Caller {
      SampledTime time;
      std::size_t depth = 0;
      std::map<Frame, std::pair<double, const Frame*>> lines;
      std::map<Frame, std::map<std::string, double>> callees;  ///< By line.
      std::vector<const IdleStack*> stacks;
    };
    std::map<FunctionKey, Caller> callers;
    for (const IdleStack* idle : rest) {
      const std::vector<const Frame*> frames = users_frames(idle->place);
      for (std::size_t i = 0; i < frames.size(); ++i) {
        Caller& caller = callers[key_of(*frames[i])];
        if (!caller.stacks.empty() && caller.stacks.back() == idle) continue;
        caller.stacks.push_back(idle);
        caller.time += idle->time.in_gaps;
        caller.depth = std::max(caller.depth, idle->place.users_callers.size() - i);
        caller.lines.try_emplace(*frames[i], 0, frames[i]).first->second.first += idle->time.in_gaps.ns;
        const std::string callee = i > 0 ? frames[i - 1]->name() : idle->place.callee;
        if (!callee.empty()) caller.callees[*frames[i]][callee] += idle->time.in_gaps.ns;
      }
    }
    const Caller* deepest = nullptr;
    for (const auto& [key, caller] : callers) {
      if (is_worth_a_finding(caller.time, use_, least_share_of_a_cause) &&
          (deepest == nullptr || caller.depth > deepest->depth))
        deepest = &caller;
    }
    if (deepest == nullptr) return std::nullopt;
    const std::set<const IdleStack*> taken(deepest->stacks.begin(), deepest->stacks.end());
    std::erase_if(rest, [&](const IdleStack* idle) { return taken.contains(idle); });

    const auto& [line_ns, line] = std::ranges::max_element(deepest->lines, {}, [](const auto& entry) {
                                    return entry.second.first;
                                  })->second;
    std::string doing;
    if (const auto callees = deepest->callees.find(*line); callees != deepest->callees.end()) {
      const auto by_time = [](const auto& entry) { return entry.second; };
      const bool has_others = callees->second.size() > 1 || deepest->lines.size() > 1;
      doing = concat(", which calls ", std::ranges::max_element(callees->second, {}, by_time)->first,
                     has_others ? " and others" : "");
    }
    return HostCause{.place = concat(line->name(), ", ", line->where()),
                     .doing = doing,
                     .evidence = concat("it and the functions that it calls have ", samples_in(deepest->time),
                                        " that no other finding has"),
                     .stacks = deepest->stacks,
                     .time = deepest->time,
                     .line = line,
                     .line_ns = line_ns,
                     .is_of_small_callees = true};
  }

  static bool is_plain_work(const HostCause& cause) {
    return cause.chore == Chore::none &&
           is_among(cause.state, std::array{HostState::running, HostState::python, HostState::system});
  }

  static bool lies_under(const HostCause& cause, const Frame& function) {
    double ns = 0;
    for (const IdleStack* idle : cause.stacks) {
      if (std::ranges::any_of(users_frames(idle->place),
                              [&](const Frame* frame) { return key_of(*frame) == key_of(function); }))
        ns += idle->time.after_start_up().ns;
    }
    return ns >= nearly_all * ns_of(cause, after_start_up);
  }

  /// A function that launches next to nothing is one phase of host work, such as a neighbour search. Its
  /// largest part takes the small change under it, and other parts that come in the same slow steps.
  void join_parts_of_a_phase(std::vector<HostCause>& causes, std::size_t largest) const {
    if (!is_plain_work(causes[largest])) return;
    const HostCause main = causes[largest];
    const IdleStack* top = *std::ranges::max_element(
        main.stacks, {}, [](const IdleStack* idle) { return idle->time.after_start_up().ns; });
    for (const Frame* phase : users_frames(top->place)) {
      if (launches_under(*phase) > most_launches_of_a_phase * launches_) return;
      for (std::size_t i = causes.size(); --i > largest;) {
        const HostCause& part = causes[i];
        const bool comes_with_it =
            part.is_of_small_callees || (is_in_slow_steps(main) && is_in_slow_steps(part));
        if (!is_plain_work(part) || !comes_with_it || !lies_under(part, *phase) || !lies_under(main, *phase))
          continue;
        HostCause& joined = causes[largest];
        join(joined, part);
        if (key_of(*phase) != key_of(*main.line)) {
          joined.place = concat(phase->name(), ", ", phase->where());
          joined.doing = concat(", above all for ", main.place);
        }
        joined.evidence = concat("it and the functions that it calls have ", samples_in(joined.time),
                                 is_in_slow_steps(joined) ? ", nearly all in slow steps" : "");
        causes.erase(causes.begin() + static_cast<std::ptrdiff_t>(i));
      }
    }
  }

  const HostProfile& host_;
  const TimeUse& use_;
  std::map<FunctionKey, double> launches_under_;
  std::map<const Frame*, double> launches_at_;
  double launches_ = 0;
};

}  // namespace

double ns_of(const HostCause& cause, IdlePart part) {
  double ns = 0;
  for (const IdleStack* idle : cause.stacks) ns += part(idle->time).ns;
  return ns;
}

bool is_in_brief_gaps(const HostCause& cause) {
  constexpr double most = 0.6;
  double brief_ns = 0;
  for (const IdleStack* idle : cause.stacks) brief_ns += idle->time.in_brief_gaps_ns;
  return brief_ns > most * ns_of(cause, after_start_up);
}

bool is_worth_a_finding(const SampledTime& time, const TimeUse& use, double share) {
  constexpr double least_samples = 8;
  return time.samples >= least_samples && matters(time.ns, use, share);
}

std::vector<HostCause> find_host_causes(const HostProfile& host, const TimeUse& use) {
  return CauseFinder(host, use).find();
}

}  // namespace cuprofile::cli::host_stacks
