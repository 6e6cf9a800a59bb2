#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "cli/output/safe_text.hpp"
#include "cli/output/terminal.hpp"
#include "cli/render/render.hpp"

namespace cuprofile::cli {
namespace {

constexpr std::size_t fact_label_width = 14;
constexpr std::size_t widest_bar = 46;

std::string bar_line(const Section::Headline& line, std::size_t width) {
  const std::string figures = fmt::format("{:{}} {:>9} {:5.1f}%", printable(line.label), fact_label_width - 1,
                                          printable(line.text), 100 * *line.share);
  const std::size_t room = std::min(widest_bar, width - std::min(width, figures.size() + 2));
  const auto length =
      static_cast<std::size_t>(std::lround(std::clamp(*line.share, 0.0, 1.0) * static_cast<double>(room)));
  return figures + (length > 0 ? "  " + std::string(length, '#') : "") + '\n';
}

}  // namespace

std::string render_first_screen(std::span<const Section> sections, std::size_t width) {
  enum class Form : std::uint8_t { none, sentence, bar, fact, item };
  std::string text;
  Form last = Form::none;
  for (const Section& section : sections) {
    for (const Section::Headline& line : section.headlines) {
      const Form form = line.share                  ? Form::bar
                        : line.label.empty()        ? Form::sentence
                        : line.label.ends_with('.') ? Form::item
                                                    : Form::fact;
      if (std::exchange(last, form) != form) text += '\n';
      const std::string label = printable(line.label);
      text += form == Form::bar ? bar_line(line, width)
              : form == Form::sentence
                  ? wrap("", line.text, width)
                  : wrap(fmt::format("{:{}} ", label, form == Form::item ? 1 : fact_label_width - 1),
                         line.text, width);
    }
  }
  return text;
}

}  // namespace cuprofile::cli
