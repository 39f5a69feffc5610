#include "cli/report_output.hpp"

#include <algorithm>
#include <cstdlib>

#include "workloads/input_error.hpp"

namespace evictsim::cli {
namespace {

const reports::Format* chosen_format(const Arguments& arguments) {
  if (const auto name = arguments.text("--format")) return &reports::format_named(*name);
  const std::string path = sim::lower_case(arguments.text("--output").value_or(""));
  for (const reports::Format& format : reports::formats())
    if (path.ends_with(format.extension)) return &format;
  return &reports::formats().front();
}

}  // namespace

std::vector<Option> format_options() {
  return {{.name = "--format",
           .value_name = "NAME",
           .help = "The report's format, by default from the output's name",
           .choices = choices_from(reports::formats())},
          {.name = "--table",
           .value_name = "NAME",
           .help = "What --format csv writes: a member of the JSON report, such as families"}};
}

std::vector<Option> report_options() {
  return joined({format_options(), {output_option("Write the report to a file")}});
}

ReportOutput::ReportOutput(const Arguments& arguments, const std::vector<std::string>& other_inputs)
    : format_{chosen_format(arguments)},
      options_{.sheet = arguments.text("--table").value_or("")},
      command_line_{arguments.command_line},
      file_{arguments, other_inputs} {
  if (arguments.has("--table") && format_->name != "csv")
    throw workloads::InputError{"--table", "it chooses what a CSV report holds; add --format csv"};
  const char* no_colour = std::getenv("NO_COLOR");
  options_.colour = file_.is_terminal() && (no_colour == nullptr || *no_colour == '\0');
  if (const auto start = arguments.number("--series-start", 0, 4e9)) options_.unix_time_at_zero = from_seconds(*start);
}

ReportOutput ReportOutput::printed(Arguments arguments) {
  arguments.values.erase("--output");
  return ReportOutput{arguments};
}

void ReportOutput::write(reports::Document document) {
  if (document.command.empty()) document.command = command_line_;
  options_.spill = [this](std::string_view piece) { file_.write(piece); };
  file_.write(format_->write(document, options_));
  file_.commit();
}

}  // namespace evictsim::cli
