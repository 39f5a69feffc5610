#include "cli/manual/manual.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "reports/writers/typesetting.hpp"

namespace evictsim::cli {

std::vector<OptionSection> option_sections() {
  const std::vector<Command> known = commands();
  std::vector<OptionSection> sections;
  for (const Command& command : known) {
    for (const Option& option : command.options) {
      const auto is_same = [&](const Option& other) {
        return other.name == option.name && other.help == option.help && other.group == option.group;
      };
      std::vector<std::string> takers;
      for (const Command& other : known)
        if (std::ranges::any_of(other.options, is_same)) takers.push_back(other.name);
      if (takers.front() != command.name) continue;
      auto section = std::ranges::find_if(sections, [&](const OptionSection& other) {
        return other.group == option.group && other.commands == takers;
      });
      if (section == sections.end()) section = sections.insert(section, {option.group, takers});
      section->options.push_back(option);
    }
  }
  return sections;
}

std::string usage_of(const Option& option) {
  return (option.short_name.empty() ? "" : option.short_name + ", ") + option.name +
         (option.value_name.empty() ? "" : " ") + option.value_name;
}

std::string usage_of(const Command& command) {
  std::string text = "evictsim " + command.name;
  for (const Option& option : command.options) {
    const std::string word =
        option.name + (option.value_name.empty() ? "" : " ") + option.value_name + (option.repeats ? "..." : "");
    if (option.required) {
      text += " " + word;
    } else if (option.is_positional()) {
      text += " [" + word + "]";
    }
  }
  return std::ranges::all_of(command.options, &Option::is_positional) ? text : text + " [OPTIONS]";
}

std::string description_of(const Option& option) {
  return option.choices.empty() ? option.help : fmt::format("{}: {}", option.help, fmt::join(option.choices, ", "));
}

std::string single_quoted(const std::string& text) { return "'" + reports::replaced(text, "'", "'\\''") + "'"; }

}  // namespace evictsim::cli
