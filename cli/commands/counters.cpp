#include <CLI/CLI.hpp>
#include <cstdio>
#include <memory>

#include "cli/check/counter_list.hpp"
#include "cli/commands/commands.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

struct CountersOptions {
  std::optional<std::string> chip;
  bool metrics = false;
  bool markdown = false;
};

std::string listing(const CountersOptions& options) {
  if (options.markdown) return counters_as_markdown();
  if (!options.chip) return counters_as_text(nullptr);
  NamedChip chip(*options.chip);
  return options.metrics ? join(chip.metrics(), "\n") + "\n" : counters_as_text(&chip);
}

}  // namespace

void add_counters_command(CLI::App& app, int& /*status*/) {
  CLI::App* command =
      app.add_subcommand("counters", "List every counter with its meaning and its CUPTI recipe");
  auto options = std::make_shared<CountersOptions>();
  CLI::Option* chip = command->add_option("--chip", options->chip, chip_option_help)->type_name("NAME");
  command->add_flag("--metrics", options->metrics, "List that chip's CUPTI metrics instead")->needs(chip);
  command->add_flag("--markdown", options->markdown, "Print the tables of the manual")->excludes(chip);
  command->callback([options] { std::fputs(listing(*options).c_str(), stdout); });
}

}  // namespace cuprofile::cli
