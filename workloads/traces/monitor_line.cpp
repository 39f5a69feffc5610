#include "workloads/traces/monitor_line.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <string>

#include "workloads/traces/cells.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t microsecond_places = 6;
constexpr std::size_t max_front_bytes = 300;

char* find_byte(char* from, char* end, char byte) {
  void* found = std::memchr(from, byte, end - from);
  return found != nullptr ? static_cast<char*>(found) : end;
}

char* skip_blanks(char* from, const char* end) {
  while (from != end && (*from == ' ' || *from == '\t' || *from == '\r')) ++from;
  return from;
}

/// The length of what stands for one byte. The forms are those of sdscatrepr.
std::size_t escape_length(const char* at) { return at[0] != '\\' ? 1 : at[1] == 'x' ? 4 : 2; }

}  // namespace

std::string_view MonitorArgument::unescaped() {
  if (text.size() == size) return text;
  const char* from = start;
  for (char& byte : std::span{start, size}) {
    const std::size_t length = escape_length(from);
    auto value = static_cast<unsigned char>(from[length - 1]);
    if (length == 4) std::from_chars(from + 2, from + 4, value, 16);
    if (const std::size_t control = std::string_view{"nrtab"}.find(from[1]);
        length == 2 && control != std::string_view::npos)
      value = "\n\r\t\a\b"[control];
    byte = static_cast<char>(value);
    from += length;
  }
  return text = {start, size};
}

char* MonitorLine::read_head(std::span<char> text) {
  char* const end = text.data() + text.size();
  if (char* const command = read_head_at(text.data(), end)) [[likely]]
    return command;
  // The wire has a plus in front, and a logger its own time or host.
  const std::string_view front{text.data(), std::min(text.size(), max_front_bytes)};
  for (std::size_t space = front.find(" ["); space != std::string_view::npos; space = front.find(" [", space + 1)) {
    if (space <= microsecond_places || front[space - microsecond_places - 1] != '.') continue;
    const std::size_t start = front.find_last_not_of("0123456789.", space - 1) + 1;
    if (char* const command = read_head_at(&text[start], end)) return command;
  }
  return nullptr;
}

char* MonitorLine::read_head_at(char* start, char* end) {
  char* const space = find_byte(start, end, ' ');
  Decimal seconds;
  if (end - space < 6 || space[1] != '[' || !read_plain_decimal({start, space}, '.', seconds)) return nullptr;
  time = Instant{seconds.times(1s)};
  const char* client = space + 2;
  database = 0;
  if (take_digits(client, database) == 0 || time == Instant{max_recorded_time}) return nullptr;
  // The client's address may be a path, with anything in it.
  for (char* at = find_byte(space + 2, end, '"'); at != end; at = find_byte(at + 1, end, '"'))
    if (at[-1] == ' ' && at[-2] == ']') return at;
  return nullptr;
}

std::span<char> without_outer_quotes(std::span<char> text) {
  const std::string_view line{text.data(), text.size()};
  const std::size_t close = line.find_last_not_of('\r');
  if (!line.starts_with('"') || close == 0 || line[close] != '"') return text;
  const char escape = line[line.find('"', 1) - 1] == '\\' ? '\\' : '"';
  std::size_t size = 0;
  for (std::size_t from = 1; from < close; ++from) text[size++] = text[text[from] == escape ? ++from : from];
  std::fill(&text[size], text.data() + close + 1, ' ');
  return text.first(size);
}

bool MonitorLine::read(std::span<char> text) {
  arguments.clear();
  char* at = read_head(text);
  if (at == nullptr) return false;
  char* const end = text.data() + text.size();
  char* backslash = find_byte(at, end, '\\');
  for (; at != end; at = skip_blanks(at + 1, end)) {
    if (*at != '"' || arguments.size() == max_monitor_arguments) return false;
    char* const start = at + 1;
    at = find_byte(start, end, '"');
    std::size_t size = at - start;
    if (backslash < at) {
      for (size = backslash - start, at = backslash; at < end && *at != '"'; at += escape_length(at)) ++size;
      if (at < end) backslash = find_byte(at, end, '\\');
    }
    if (at >= end) return false;
    arguments.push_back({.text = {start, at}, .size = static_cast<std::uint32_t>(size), .start = start});
  }
  return true;
}

bool is_monitor_chatter(std::string_view line) {
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t\r+")));
  line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
  const auto starts_so = [&](const char* start) { return line.starts_with(start); };
  const auto has_prompt = [&](char mark) { return line.ends_with(mark) || line.contains(std::string{mark, ' '}); };
  const bool has_command = line.contains("] \"");
  return line.empty() ||
         std::ranges::any_of(
             std::array{"OK", "Error", "Warning", "Terminated", "command terminated", "Script ", "^C", "(", "#", "```"},
             starts_so) ||
         (!has_command && (line.ends_with(" OK") || std::ranges::any_of(std::string_view{">$#%"}, has_prompt)));
}

}  // namespace evictsim::workloads
