#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/manual/manual.hpp"
#include "reports/writers/typesetting.hpp"
#include "scenarios/library.hpp"
#include "sim/spelling.hpp"

namespace evictsim::cli {
namespace {

std::string offered_words(const Option& option) {
  if (option.name == "SCENARIO") return fmt::to_string(fmt::join(sim::names_of(scenarios::library_files()), " "));
  return fmt::to_string(fmt::join(option.choices, " "));
}

bool takes_path(const Option& option) {
  return option.names_input || option.name == "--output" || option.value_name == "FILE" || option.value_name == "PATH";
}

}  // namespace

std::string bash_completion() {
  const std::vector<Command> known = commands();
  std::string flags_by_command;
  std::string values_by_flag;
  for (const Command& command : known) {
    std::string flags = "--help";
    std::string arguments;
    for (const Option& option : command.options) {
      if (option.is_positional()) {
        arguments += offered_words(option);
        continue;
      }
      flags += " " + option.name;
      if (option.value_name.empty()) continue;
      values_by_flag += fmt::format("    {0}:{1}{2}) words='{3}' {4};;\n", command.name, option.name,
                                    option.short_name.empty() ? "" : "|" + command.name + ":" + option.short_name,
                                    offered_words(option), takes_path(option) ? "" : "files= ");
    }
    flags_by_command += fmt::format("    {}) flags='{}' words='{}' ;;\n", command.name, flags, arguments);
  }
  return fmt::format(R"bash(_evictsim() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} files=-f flags words
  case ${{COMP_WORDS[1]}} in
{}  esac
  case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD-1]}} in
{}  esac
  ((COMP_CWORD == 1)) && flags='--help --version' words='{}' files=
  [[ $word == -* ]] && words=$flags files=
  mapfile -t COMPREPLY < <(compgen $files -W "$words" -- "$word")
}}
complete -o filenames -F _evictsim evictsim
)bash",
                     flags_by_command, values_by_flag, fmt::join(sim::names_of(known), " "));
}

std::string zsh_completion() {
  std::string names;
  std::string cases;
  for (const Command& command : commands()) {
    names += "  " + single_quoted(command.name + ":" + command.summary) + "\n";
    cases += "  " + command.name + ") _arguments";
    for (const Option& option : command.options) {
      const std::string words = offered_words(option);
      std::string action = words.empty() ? " " : "(" + words + ")";
      if (takes_path(option)) action = words.empty() ? "_files" : "{compadd " + words + "; _files}";
      const std::string help = reports::replaced(reports::replaced(option.help, "[", "\\["), "]", "\\]");
      for (const std::string& name : {option.name, option.short_name}) {
        if (name.empty()) continue;
        std::string spec = option.repeats ? "*" : "";
        if (!option.is_positional()) spec += fmt::format("{}[{}]", name, help);
        if (option.is_positional() || !option.value_name.empty()) spec += ": :" + action;
        cases += " \\\n    " + single_quoted(spec);
      }
    }
    cases += " ;;\n";
  }
  return fmt::format(R"zsh(#compdef evictsim
local -a names=(
{})
if ((CURRENT == 2)); then
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)zsh",
                     names, cases);
}

std::string fish_completion() {
  std::string script = "complete -c evictsim -f\n";
  for (const Command& command : commands()) {
    script += fmt::format("complete -c evictsim -n __fish_use_subcommand -a {} -d {}\n", command.name,
                          single_quoted(command.summary));
    for (const Option& option : command.options) {
      script += fmt::format("complete -c evictsim -n '__fish_seen_subcommand_from {}'", command.name);
      if (!option.is_positional())
        script += fmt::format(" -l {} -d {}", option.name.substr(2), single_quoted(option.help));
      if (!option.short_name.empty()) script += " -s " + option.short_name.substr(1);
      if (!option.value_name.empty()) script += " -r";
      script += fmt::format(" {} -a '{}'\n", takes_path(option) ? "-F" : "-f", offered_words(option));
    }
  }
  return script;
}

}  // namespace evictsim::cli
