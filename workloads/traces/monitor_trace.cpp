// What MONITOR prints: 1700000000.000123 [0 10.0.0.1:50312] "SET" "key" "a\"b\xff"
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "workloads/traces/formats.hpp"
#include "workloads/traces/member_memory.hpp"
#include "workloads/traces/monitor_command.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t max_monitor_line_bytes = 64 << 20;
constexpr std::size_t max_commands_named = 12;
constexpr std::size_t max_command_name_bytes = 32;
constexpr const char* all_commands_tally = " all";  // No command's name has a space.
constexpr const char* removals_tally = " removals";
constexpr const char* cut_line_tally = " cut";

/// Only what looks like a command's name, in case the line is not from a server.
std::string printable_command(std::string_view name) {
  std::string printable{name};
  const bool is_name =
      !name.empty() && name.size() <= max_command_name_bytes && std::ranges::all_of(name, [](unsigned char c) {
        return std::isalpha(c) != 0 || c == '.' || c == '_' || c == '-';
      });
  for (char& c : printable) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return is_name ? printable : "others";
}

/// Whether `text` starts as a command does, and nothing but a terminal's chatter follows it in `rest`.
bool is_interrupted(std::span<char> text, std::span<const char> rest) {
  for (std::string_view left{rest.data(), rest.size()}; !left.empty(); left.remove_prefix(left.find('\n') + 1))
    if (!is_monitor_chatter(left.substr(0, left.find('\n')))) return false;
  return std::isdigit(static_cast<unsigned char>(text.front())) != 0 || MonitorLine{}.read_head(text) != nullptr;
}

class MonitorFormat : public TextFormat {
 public:
  explicit MonitorFormat(Traits traits) : traits_{traits} {}

  [[nodiscard]] Traits traits() const override { return traits_; }

  void parse(TextChunk& chunk) const override {
    MonitorLine line;
    std::int64_t commands = 0;
    std::int64_t removals = 0;
    for (std::span<char> rest = chunk.text(); !rest.empty(); ++chunk.lines) {
      std::span<char> text = rest.first(std::string_view{rest.data(), rest.size()}.find('\n'));
      rest = rest.subspan(text.size() + 1);
      if (!text.empty() && text[0] == '"') [[unlikely]]
        text = without_outer_quotes(text);
      if (!line.read(text)) {
        if (is_monitor_chatter({text.data(), text.size()})) continue;
        if (line.arguments.size() == max_monitor_arguments) {
          chunk.fault = fmt::format("the command has more than the limit of {} arguments", max_monitor_arguments);
          return;
        }
        if (chunk.is_last && ((rest.empty() && chunk.is_cut) || is_interrupted(text, rest))) {
          chunk.tallies[cut_line_tally] = 1;
          break;
        }
        chunk.fault = R"(not a line of MONITOR output, such as 1700000000.000001 [0 10.0.0.1:6000] "GET" "key")";
        return;
      }
      if (line.database >= sim::max_databases) chunk.fault = "the database number is above the limit of 255";
      ++commands;
      const RecordedCommand* command = find_command(line.arguments[0].text);
      removals += command != nullptr && command->command == sim::Command::pop ? 1 : 0;
      if (command == nullptr || !add_monitor_command(line, *command, chunk))
        ++chunk.tallies[printable_command(line.arguments[0].text)];
      if (!chunk.fault.empty()) return;
    }
    chunk.tallies[all_commands_tally] = commands;
    if (removals > 0) chunk.tallies[removals_tally] = removals;
  }

  void review(TextChunk& chunk) override { members_.correct(chunk.requests, chunk.member_changes); }

  [[nodiscard]] std::vector<std::string> notes(const std::map<std::string, std::int64_t>& tallies) const override {
    if (!tallies.contains(all_commands_tally)) return {};
    const std::int64_t commands = tallies.at(all_commands_tally);
    std::vector<std::pair<std::int64_t, std::string_view>> left_out;
    std::int64_t understood = commands;
    for (const auto& [name, count] : tallies)
      if (!name.starts_with(' ')) left_out.emplace_back(-count, name), understood -= count;
    std::ranges::sort(left_out);
    std::string note =
        fmt::format("{} of the {} commands were understood", percent_text(understood, commands), commands);
    for (std::size_t i = 0; i < std::min(left_out.size(), max_commands_named); ++i)
      note += fmt::format("{} {} ({})", i == 0 ? "; left out:" : ",", left_out[i].second,
                          percent_text(-left_out[i].first, commands));
    if (left_out.size() > max_commands_named) note += fmt::format(" and {} more", left_out.size() - max_commands_named);
    std::vector<std::string> notes{note + '.'};
    if (tallies.contains(removals_tally))
      notes.push_back(
          fmt::format("{} of the commands remove elements. A capture holds no replies, so each is taken to find some, "
                      "in every key that it names.",
                      percent_text(tallies.at(removals_tally), commands)));
    if (tallies.contains(cut_line_tally)) notes.emplace_back("The capture's last line is cut short, and was left out.");
    return notes;
  }

 private:
  Traits traits_;
  MemberMemory members_;
};

/// Where the first command starts, below any title or prompt.
std::optional<std::size_t> first_command(const TextSample& sample) {
  constexpr int max_lines_above = 50;
  std::string text = sample.text + std::string(text_padding, '\0');
  const auto next_line = [&](std::size_t start) { return sample.text.find('\n', start) + 1; };
  const auto time_at = [&](std::size_t start) {
    MonitorLine line;
    const bool is_command =
        start < sample.text.size() &&
        line.read_head(without_outer_quotes({&text[start], next_line(start) - 1 - start})) != nullptr;
    return is_command ? std::optional{line.time} : std::nullopt;
  };
  std::size_t start = 0;
  for (int number = 0; number < max_lines_above && start < sample.text.size(); ++number, start = next_line(start))
    if (const std::optional<Instant> time = time_at(start))  // `tail -c` can cut the first digits off the first time.
      return start == 0 && time_at(next_line(0)) > *time + 365 * 24h ? next_line(0) : start;
  return std::nullopt;
}

bool is_monitor(InputFile& file, const TraceOptions& /*options*/) {
  const TextSample sample{file};
  return first_command(sample) || sample.text == "OK\n" || sample.text == "OK\r\n";
}

std::unique_ptr<TraceReader> open_monitor(const TraceInput& input) {
  const TextSample sample{input.file};
  const std::string_view above = std::string_view{sample.text}.substr(0, first_command(sample).value_or(0));
  input.file.skip(above.size());
  return read_text_trace(
      input, std::make_unique<MonitorFormat>(TextFormat::Traits{.skipped_lines = std::ranges::count(above, '\n'),
                                                                .line_end = sample.line_end,
                                                                .max_line_bytes = max_monitor_line_bytes}));
}

}  // namespace

const TraceFormat monitor_format{"monitor", is_monitor, open_monitor, Fills::recorded};

}  // namespace evictsim::workloads
