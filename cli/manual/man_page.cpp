#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/manual/manual.hpp"
#include "reports/writers/typesetting.hpp"

namespace evictsim::cli {
namespace {

/// As one line of roff, in which dashes and quotes stay as they must be typed.
std::string roff(std::string text) {
  for (const auto& [from, to] : {std::pair{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"\"", "\\(dq"}})
    text = reports::replaced(std::move(text), from, to);
  return "\\&" + text;
}

}  // namespace

std::string man_page() {
  std::string page = ".TH EVICTSIM 1 \"\" \"evictsim " EVICTSIM_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
evictsim \- predict what a Redis or Valkey server will expire and evict
.SH SYNOPSIS
.B evictsim
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
Simulates a server's expiry, eviction and memory on a synthetic workload, a trace or a dump.
A SCENARIO is a JSON file, or one of the built-in names that
.B evictsim examples
lists.
.SH COMMANDS
)";
  for (const Command& command : commands()) {
    page += fmt::format(".SS {}\n{}\n", roff(usage_of(command)), roff(command.summary));
    for (const Example& example : command.examples)
      page += fmt::format(".IP\n.EX\n{}\n{}\n.EE\n", roff("# " + example.purpose), roff(example.command_line));
  }
  page += ".SH OPTIONS\n";
  for (const OptionSection& section : option_sections()) {
    page += fmt::format(".SS {} ({})\n", roff(section.group), fmt::join(section.commands, ", "));
    for (const Option& option : section.options)
      page += fmt::format(".TP\n.B {}\n{}\n", roff(usage_of(option)), roff(description_of(option)));
  }
  return page + R"(.SH EXIT STATUS
0 when done; 1 when a requirement or a validation failed; 2 on bad input or usage.
.SH ENVIRONMENT
.TP
.B NO_COLOR
If set and not empty, turns colour off.
.SH SEE ALSO
.B evictsim docs reference
prints every setting, scenario field and metric.
)";
}

}  // namespace evictsim::cli
