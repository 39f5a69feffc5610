#include "cli/parse.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/manual/manual.hpp"
#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::cli {
namespace {

void declare(CLI::App& parser, const Option& option) {
  const std::string names = option.short_name.empty() ? option.name : option.short_name + "," + option.name;
  const bool is_switch = option.value_name.empty() && !option.is_positional();
  CLI::Option* declared = is_switch ? parser.add_flag(names)->disable_flag_override()
                                    : parser.add_option(names)->type_name(option.value_name);
  declared->description(description_of(option))->group(option.group)->required(option.required);
  declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (option.repeats && option.is_positional()) declared->expected(1, -1)->allow_extra_args();
}

std::string examples_text(const Command& command) {
  std::string text = "Examples:";
  for (const Example& example : command.examples)
    text += fmt::format("\n  # {}\n  {}\n", example.purpose, example.command_line);
  return text;
}

void refuse_unknown(const Command& command, const std::string& word) {
  if (!word.starts_with('-') || word == "-")
    throw workloads::InputError{command.name, fmt::format("unexpected argument \"{}\"; see --help", word)};
  const std::string flag = word.substr(0, word.find('='));
  const std::string advice = sim::suggest(flag, sim::names_of(command.options));
  throw workloads::InputError{flag, fmt::format("{} has no such option; {}", command.name,
                                                advice.starts_with("did you mean") ? advice : "see --help")};
}

Arguments arguments_of(const CLI::App& parser, const Command& command) {
  const std::vector<std::string> beside_the_result{"--format", "--output", "--threads", "--shard"};
  Arguments arguments{.command_line = "evictsim " + command.name};
  std::vector<Option> options = command.options;
  std::ranges::stable_partition(options, &Option::is_positional);
  for (const Option& option : options) {
    const std::vector<std::string>& values = parser.get_option(option.name)->results();
    if (values.empty()) continue;
    arguments.values[option.name] = values;
    if (option.names_input) arguments.input_files.append_range(values);
    if (std::ranges::contains(beside_the_result, option.name)) continue;
    for (const std::string& value : values) {
      if (!option.is_positional()) arguments.command_line += " " + option.name;
      if (option.is_positional() || !option.value_name.empty()) arguments.command_line += " " + shell_word(value);
    }
  }
  return arguments;
}

}  // namespace

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view{"_-+=.,/:%@"}.contains(static_cast<char>(letter));
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return single_quoted(word);
}

std::optional<Invocation> parse_command_line(std::span<char*> words) {
  const std::vector<Command> known = commands();
  const std::string first = words.size() > 1 ? words[1] : "--help";
  const auto chosen = std::ranges::find(known, first, &Command::name);
  if (chosen == known.end() && !first.starts_with('-'))
    throw workloads::InputError{first, "no such command; " + sim::suggest(first, sim::names_of(known))};

  CLI::App program{"Predicts what a Redis or Valkey server will expire and evict.", "evictsim"};
  program.set_version_flag("--version", "evictsim " EVICTSIM_VERSION);
  program.footer("Start with:\n  evictsim examples\n  evictsim run zipf");
  for (const Command& command : known) {
    CLI::App& parser = *program.add_subcommand(command.name, command.summary);
    if (command.name != first) continue;
    parser.allow_extras()->footer(examples_text(command));
    for (const Option& option : command.options) declare(parser, option);
  }
  program.require_subcommand(0, 1);
  try {
    program.parse(static_cast<int>(words.size()), words.data());
    if (chosen == known.end()) throw CLI::CallForHelp{};
  } catch (const CLI::Success& request) {
    program.exit(request);
    return std::nullopt;
  }
  const CLI::App& parser = *program.get_subcommand(first);
  for (const std::string& word : parser.remaining())
    if (word != "--") refuse_unknown(*chosen, word);
  return Invocation{*chosen, arguments_of(parser, *chosen)};
}

}  // namespace evictsim::cli
