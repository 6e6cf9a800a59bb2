#include "cli/output/fitted_names.hpp"

#include <algorithm>
#include <set>

#include "cli/output/safe_text.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

/// The bytes of the whole words and separators with which all of `texts` start.
std::size_t shared_start_of(const std::vector<std::string*>& texts) {
  std::string_view shared = *texts.front();
  for (const std::string* text : texts)
    shared = shared.substr(0, std::ranges::mismatch(shared, *text).in1 - shared.begin());
  const std::size_t separator = shared.find_last_of(" ./:_-,(<[");
  return separator == std::string_view::npos ? 0 : separator + 1;
}

/// `texts` are whole, and are replaced.
void drop_shared_start(const std::vector<std::string*>& texts, std::size_t width) {
  const std::size_t shared = shared_start_of(texts);
  const std::string_view first = *texts.front();
  // A tree's indentation stays.
  const std::size_t indentation = std::min(first.find_first_not_of(' '), width / 4);
  const std::string head = concat(first_columns(first, indentation + width / 4), "..");
  const bool helps = shared > head.size() && width_of(head) < width;
  for (std::string* text : texts) {
    *text = helps ? head + fit_name(text->substr(shared), width - width_of(head)) : fit_name(*text, width);
  }
}

}  // namespace

FittedNames::FittedNames(const std::vector<std::string>& names, std::size_t width) {
  std::map<std::string, std::vector<std::string*>> alike;
  std::set<std::string> taken;
  for (const std::string& name : names) {
    const auto [entry, is_new] = fitted_.try_emplace(name, printable(name));
    if (!is_new) continue;
    if (width_of(entry->second) > width) {
      alike[fit_name(entry->second, width)].push_back(&entry->second);
    } else {
      taken.insert(entry->second);
    }
  }
  for (const auto& [fitted, texts] : alike) {
    if (texts.size() > 1) {
      drop_shared_start(texts, width);
    } else {
      *texts.front() = fitted;
    }
    std::size_t number = 1;
    for (std::string* text : texts) {
      for (const std::string plain = *text; !taken.insert(*text).second;) {
        const std::string mark = concat("#", ++number);
        *text = concat(first_columns(plain, width - std::min(width, mark.size())), mark);
      }
    }
  }
}

}  // namespace cuprofile::cli
