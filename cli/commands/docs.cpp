#include <algorithm>
#include <array>

#include "cli/command.hpp"
#include "cli/manual/manual.hpp"
#include "cli/output_file.hpp"
#include "scenarios/fields.hpp"
#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::cli {
namespace {

struct Page {
  std::string_view name;
  std::string (*text)();
};

constexpr std::array pages{
    Page{"reference", &reference_page}, Page{"man", &man_page},       Page{"schema", &scenarios::scenario_schema},
    Page{"bash", &bash_completion},     Page{"zsh", &zsh_completion}, Page{"fish", &fish_completion},
};

int print_page(const Arguments& arguments) {
  const std::string name = sim::lower_case(*arguments.text("PAGE"));
  const auto* page = std::ranges::find(pages, name, &Page::name);
  if (page == pages.end())
    throw workloads::InputError{name, "no such page; " + sim::suggest(name, sim::names_of(pages))};
  OutputFile file{arguments};
  file.write(page->text());
  file.commit();
  return exit_done;
}

}  // namespace

Command docs_command() {
  return {.name = "docs",
          .summary = "Print the reference, the man page, the scenario schema or shell completion",
          .examples = {{"Let an editor check scenarios", "evictsim docs schema -o scenario.schema.json"},
                       {"Write completion for bash to source", "evictsim docs bash -o evictsim.bash"}},
          .options = {{.name = "PAGE", .help = "What to print", .choices = choices_from(pages), .required = true},
                      output_option("Write the page to a file")},
          .run = &print_page};
}

}  // namespace evictsim::cli
