#include "cli/output/short_names.hpp"

#include <set>
#include <span>
#include <utility>

#include "cli/output/safe_text.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

using Words = std::vector<std::string_view>;

constexpr std::string_view omitted = "..";
constexpr std::string_view anonymous = "(anonymous namespace)";
constexpr std::size_t least_functor_length = 7;
constexpr std::size_t least_head_width = 8;
constexpr std::size_t most_pieces = 3;
constexpr std::size_t longest_piece = 11;
constexpr std::size_t most_rivals = 128;

Words words_in(std::string_view text, bool with_underscores) {
  const auto in_word = [&](char c) { return is_letter(c) || is_digit(c) || (with_underscores && c == '_'); };
  Words words;
  for (auto start = text.begin(); (start = std::find_if(start, text.end(), in_word)) != text.end();) {
    const auto end = std::find_if_not(start, text.end(), in_word);
    words.emplace_back(std::exchange(start, end), end);
  }
  return words;
}

/// A long word that names a type or a helper, and so says little of what a kernel does.
bool is_plumbing(std::string_view word) {
  constexpr std::string_view parts[] = {"TensorIterator", "OffsetCalculator", "gpu_kernel",  "BFloat16",
                                        "bfloat16_t",     "operator",         "unsigned",    "anonymous",
                                        "namespace",      "WithCast",         "WithoutCast", "Placeholder",
                                        "naryFunctor",    "_internal"};
  return word.ends_with("_t") ||
         std::ranges::any_of(parts, [&](std::string_view part) { return contains(word, part); });
}

struct Name {
  std::string_view whole;
  std::string safe;
  std::string head;  ///< The function, without namespaces.
  std::string functor;
  bool is_template = false;
  std::string shown;

  std::string_view arguments() const {
    const std::string_view function = function_of(safe);
    return std::string_view(safe).substr(function.data() + function.size() - safe.data());
  }
};

std::string cut(std::string_view text, std::size_t width) {
  return width_of(text) <= width ? std::string(text)
                                 : concat(first_columns(text, width - omitted.size()), omitted);
}

/// `head<..functor,piece>`. The head gives way first.
std::string compose(const Name& name, const Words& pieces, std::string_view number, std::size_t width) {
  std::string tail = join(pieces, ",");
  width -= number.size();
  const std::size_t frame = name.is_template ? omitted.size() + 2 : 0;
  while (tail.size() + frame + least_head_width + 1 > width && contains(tail, ","))
    tail.resize(tail.rfind(','));
  if (!name.is_template) {
    if (tail.empty()) return concat(cut(name.head, width), number);
    return concat(first_columns(name.head, width - tail.size() - omitted.size()), omitted, tail, number);
  }
  const std::size_t room =
      width - frame - std::min(width_of(name.head), least_head_width) - tail.size() - (tail.empty() ? 0 : 1);
  const std::string functor = room >= least_functor_length ? cut(name.functor, room) : "";
  const std::string inside = concat(functor, functor.empty() || tail.empty() ? "" : ",", tail);
  const std::size_t head_width = width - frame - inside.size();
  // One mark of omission is enough.
  if (width_of(name.head) > head_width)
    return concat(first_columns(name.head, head_width), omitted, "<", inside, ">", number);
  return concat(name.head, "<", omitted, inside, ">", number);
}

/// Of the long words in its template's arguments, the one that fewest other instances have.
void choose_functors(std::span<Name* const> family) {
  std::map<std::string_view, std::size_t> instances;
  for (const Name* name : family) {
    const Words words = words_in(name->arguments(), true);
    for (const std::string_view word : std::set(words.begin(), words.end())) ++instances[word];
  }
  for (Name* name : family) {
    std::size_t fewest = family.size() + (family.size() == 1 && name->head.size() < 20 ? 1 : 0);
    for (const std::string_view word : words_in(name->arguments(), true)) {
      if (word.size() < least_functor_length || instances[word] >= fewest || is_plumbing(word)) continue;
      fewest = instances[word];
      name->functor = word;
    }
  }
}

/// The few words of `own` that differ from those at their places in its rivals.
Words telling_pieces(const Words& own, std::vector<const Words*> rivals) {
  std::set<std::size_t> places;
  while (!rivals.empty() && places.size() < most_pieces) {
    const auto differs_at = [&](std::size_t place) {
      return [&own, place](const Words* rival) {
        return place >= rival->size() || (*rival)[place] != own[place];
      };
    };
    std::size_t best = 0;
    std::ptrdiff_t most = 0;
    for (std::size_t place = 0; place < own.size(); ++place) {
      if (const auto count = std::ranges::count_if(rivals, differs_at(place)); count > most) {
        best = place;
        most = count;
      }
    }
    if (most == 0) break;
    places.insert(best);
    std::erase_if(rivals, differs_at(best));
  }
  Words pieces;
  for (const std::size_t place : places) pieces.push_back(own[place].substr(0, longest_piece));
  return pieces;
}

void tell_apart(std::span<Name* const> alike, std::size_t width) {
  std::vector<Words> words;
  for (const Name* name : alike) words.push_back(words_in(name->safe, false));
  for (std::size_t i = 0; i < alike.size(); ++i) {
    std::vector<const Words*> rivals;
    for (std::size_t other = i - std::min(i, most_rivals / 2);
         other < alike.size() && rivals.size() < most_rivals; ++other) {
      if (other != i) rivals.push_back(&words[other]);
    }
    alike[i]->shown = compose(*alike[i], telling_pieces(words[i], rivals), "", width);
  }
}

std::map<std::string, std::vector<Name*>> grouped_by(std::string Name::*key, std::span<Name* const> names) {
  std::map<std::string, std::vector<Name*>> groups;
  for (Name* name : names) groups[name->*key].push_back(name);
  return groups;
}

bool holds_in_order(std::string_view name, std::string_view shown) {
  for (std::size_t end = 0; !shown.empty(); shown.remove_prefix(std::min(end + 3, shown.size()))) {
    end = std::min(shown.find("..."), shown.size());
    const std::size_t at = name.find(shown.substr(0, end));
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + end);
  }
  return true;
}

}  // namespace

std::string_view function_of(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  std::size_t end = name.find_first_of("<(");
  while (end != std::string_view::npos && name.substr(end).starts_with(anonymous))
    end = name.find_first_of("<(", end + anonymous.size());
  return name.substr(0, end);
}

ShortNames::ShortNames(std::vector<std::string_view> names, std::size_t width) {
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::vector<Name> all(names.size());
  std::vector<Name*> too_long;
  std::set<std::string> taken;
  for (std::size_t i = 0; i < names.size(); ++i) {
    Name& name = all[i] = {names[i], printable(names[i])};
    const std::string_view function = function_of(name.safe);
    const std::size_t colons = function.rfind("::");
    name.head = function.substr(colons == std::string_view::npos ? 0 : colons + 2);
    name.is_template = name.arguments().starts_with('<');
    if (width_of(name.safe) > width) {
      too_long.push_back(&name);
    } else {
      taken.insert(name.safe);
    }
  }

  for (const auto& [head, family] : grouped_by(&Name::head, too_long)) choose_functors(family);
  for (Name* name : too_long) {
    name->shown = without_trimmings(name->safe, width);
    if (width_of(name->shown) > width) name->shown = compose(*name, {}, "", width);
  }
  for (const auto& [shown, alike] : grouped_by(&Name::shown, too_long)) {
    if (alike.size() > 1) tell_apart(alike, width);
  }
  for (const auto& [shown, alike] : grouped_by(&Name::shown, too_long)) {
    std::size_t number = 0;
    for (Name* name : alike) {
      if (alike.size() == 1 && taken.insert(shown).second) continue;
      do {
        name->shown = compose(*name, {}, concat("#", ++number), width);
      } while (!taken.insert(name->shown).second);
    }
  }
  for (Name* name : too_long) short_names_.emplace(name->whole, std::move(name->shown));
}

std::string ShortNames::of(std::string_view name) const {
  const auto found = short_names_.find(name);
  return found != short_names_.end() ? found->second : printable(name);
}

bool is_shown_as(std::string_view name, std::string_view shown) {
  if (shown.find_first_of("\\^$|") != std::string_view::npos || contains(shown, ".*")) return false;
  if (contains(name, shown)) return true;
  if (!contains(shown, omitted)) return shown == without_trimmings(std::string(name), 0);
  if (contains(shown, "...") && !contains(shown, "....")) {
    return holds_in_order(name, shown) || holds_in_order(without_trimmings(std::string(name), 0), shown) ||
           shown == without_trimmings(std::string(name), width_of(shown));
  }
  const Words words = words_in(shown.substr(0, shown.rfind('#')), true);
  return !words.empty() &&
         std::ranges::all_of(words, [&](std::string_view word) { return contains(name, word); });
}

}  // namespace cuprofile::cli
