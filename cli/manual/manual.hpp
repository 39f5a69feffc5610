#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

// Everything that is generated from the tables of options, settings, fields and metrics.
namespace evictsim::cli {

[[nodiscard]] std::string bash_completion();
[[nodiscard]] std::string zsh_completion();
[[nodiscard]] std::string fish_completion();
[[nodiscard]] std::string man_page();
[[nodiscard]] std::string reference_page();

/// Options of one group that the same commands take, so that each is described once.
struct OptionSection {
  std::string group;
  std::vector<std::string> commands;
  std::vector<Option> options;
};

[[nodiscard]] std::vector<OptionSection> option_sections();

/// "-o, --output FILE"
[[nodiscard]] std::string usage_of(const Option& option);
/// "evictsim run [SCENARIO] [OPTIONS]"
[[nodiscard]] std::string usage_of(const Command& command);
/// The help, with the choices.
[[nodiscard]] std::string description_of(const Option& option);
/// Reads the same in bash, zsh and fish.
[[nodiscard]] std::string single_quoted(const std::string& text);

}  // namespace evictsim::cli
