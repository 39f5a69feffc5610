#include "workloads/traces/monitor_line.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "workloads/traces/cells.hpp"

namespace evictsim::workloads {
namespace {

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
  char* at = skip_blanks(text.data(), end);
  if (at != end && *at == '+') ++at;  // As it is on the wire.
  char* const space = find_byte(at, end, ' ');
  Decimal seconds;
  if (end - space < 6 || space[1] != '[' || !read_plain_decimal({at, space}, '.', seconds)) return nullptr;
  time = Instant{seconds.times(1s)};
  const char* client = space + 2;
  database = 0;
  if (take_digits(client, database) == 0 || time == Instant{max_recorded_time}) return nullptr;
  // The client's address may be a path, with anything in it.
  for (at = find_byte(space + 2, end, '"'); at != end; at = find_byte(at + 1, end, '"'))
    if (at[-1] == ' ' && at[-2] == ']') return at;
  return nullptr;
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
  return line.empty() || std::ranges::any_of(std::array{"OK", "Error", "^C", "(", "#", "```"},
                                             [&](const char* start) { return line.starts_with(start); });
}

}  // namespace evictsim::workloads
