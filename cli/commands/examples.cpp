#include "cli/report_output.hpp"
#include "scenarios/fields.hpp"
#include "scenarios/library.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::cli {
namespace {

reports::Document library_document() {
  reports::Table table{.headings = {"Scenario", "Question"}};
  reports::List entries;
  for (const workloads::EmbeddedFile& file : scenarios::library_files()) {
    const std::string question = scenarios::parse_scenario(file.text, std::string{file.name}).question;
    table.rows.push_back({file.name, question});
    entries.emplace_back(reports::Record{{"name", file.name}, {"question", question}});
  }
  return {.title = "evictsim examples",
          .verdict = "Run one with `evictsim run NAME`, or print it to edit with `evictsim examples NAME`.",
          .tables = {table},
          .data = {{"examples", entries}},
          .sheet = "examples"};
}

int show_examples(const Arguments& arguments) {
  const auto name = arguments.text("NAME");
  if (!name) {
    ReportOutput{{.values = arguments.values}}.write(library_document());
    return exit_done;
  }
  const workloads::EmbeddedFile* file = workloads::find_file(scenarios::library_files(), *name);
  if (file == nullptr)
    throw workloads::InputError{
        *name, "no such built-in scenario; " + sim::suggest(*name, sim::names_of(scenarios::library_files()))};
  OutputFile output{arguments};
  output.write(file->text);
  output.commit();
  return exit_done;
}

}  // namespace

Command examples_command() {
  return {.name = "examples",
          .summary = "List the built-in scenarios, or print one",
          .examples = {{"Every scenario, with its question", "evictsim examples"},
                       {"A copy to edit", "evictsim examples mass-expiry -o mine.json"}},
          .options = joined({{{.name = "NAME", .help = "The scenario to print"}}, report_options()}),
          .run = show_examples};
}

}  // namespace evictsim::cli
