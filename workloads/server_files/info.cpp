#include "workloads/server_files/info.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <iterator>

#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"
#include "workloads/plain_numbers.hpp"
#include "workloads/server_files/text_lines.hpp"

namespace evictsim::workloads {
namespace {

/// One from each section that matters.
constexpr std::array<std::string_view, 4> telling_info_fields{"redis_version", "used_memory", "keyspace_hits", "db0"};
constexpr std::size_t most_info_fields = 1 << 20;
constexpr double longest_info_seconds = 8e9;

bool is_telling(const InfoReply& reply) {
  return std::ranges::any_of(telling_info_fields, [&](std::string_view name) { return reply.fields.contains(name); });
}

bool is_database_field(std::string_view name) {
  return name.size() > 2 && name.starts_with("db") && name.find_first_not_of("0123456789", 2) == std::string_view::npos;
}

double info_number(const InfoReply& reply, std::string_view name, std::string_view text) {
  const double number = plain_number<double>(text).value_or(-1);
  if (std::isnan(number) || number < 0 || number >= 0x1p63)
    throw InputError{reply.file, reply.fields.find(name)->second.line,
                     fmt::format("{} is not a number as the server prints it", name)};
  return number;
}

/// A logger may have put a time or a host in front of each line.
std::string_view without_log_prefix(std::string_view line) {
  constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_|.-";
  for (std::size_t start = 0; start < line.size(); ++start) {
    const std::size_t end = line.find_first_not_of(name_letters, start);
    if (end < line.size() - 1 && line[end] == ':' && line[end + 1] != ' ' && line[start] >= 'a' && end > start)
      return line.find_first_of("0123456789") < start ? line.substr(start) : line;
    start = std::min(line.find_first_of(" \t", start), line.size());
  }
  return line;
}

/// As redis-py returns a reply, printed or saved as JSON.
bool is_dictionary(std::string_view text) {
  return without_edges(text.substr(0, 100), " \t\r\n").starts_with('{') && text.contains("used_memory") &&
         !text.contains("\r\n# ");
}

/// {'hz': 10, 'db0': {'keys': 1, 'expires': 0}} becomes the lines hz:10 and db0:keys=1,expires=0.
std::string as_info_lines(std::string_view dictionary) {
  std::string lines;
  bool in_parts = false;
  char quote = 0;
  for (const char letter : dictionary) {
    if (quote != 0 || letter == '"' || letter == '\'') {
      if (quote != 0 && letter != quote) lines += letter;
      quote = quote == 0 ? letter : letter == quote ? '\0' : quote;
    } else if (letter == '{' || letter == '}') {
      const std::string_view line = std::string_view{lines}.substr(lines.rfind('\n') + 1);
      in_parts = letter == '{' && (line.starts_with("db") || line.starts_with("cmdstat_"));
      if (!in_parts) lines += '\n';
    } else if (std::isspace(static_cast<unsigned char>(letter)) == 0) {
      lines += letter == ',' && !in_parts ? '\n' : letter == ':' && in_parts ? '=' : letter;
    }
  }
  return lines;
}

/// Prompts, titles and protocol framing are passed over: they are no `name:value` lines.
std::vector<InfoReply> split_info_replies(std::string text, const std::string& file) {
  boost::replace_all(text, "\\r\\n", "\r\n");  // Some clients print the whole reply as one quoted string.
  if (is_dictionary(text)) text = as_info_lines(text);
  std::vector<InfoReply> replies{{.file = file}};
  std::size_t fields = 0;
  for_each_stated_line(text, [&](std::string_view line, std::int64_t number) {
    if (line.contains("> ")) return;
    line = without_log_prefix(line);
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) return;
    std::string name = sim::lower_case(without_edges(line.substr(0, colon), " \t\""));
    const std::string_view value = without_edges(line.substr(colon + 1), " \t\",");
    if (name.empty() || name[0] < 'a' || name.contains(' ') || value.empty()) return;
    if (++fields > most_info_fields) throw InputError{file, number, "is past the limit of a million INFO fields"};
    const bool may_repeat = name == "module" || (name.starts_with("master") && value.starts_with("name="));
    if (!may_repeat && replies.back().fields.contains(name)) replies.push_back({.file = file});
    replies.back().fields.try_emplace(std::move(name), std::string{value}, number);
  });
  return replies;
}

void add_info_replies(InputFile file, std::vector<InfoReply>& all) {
  std::string text = read_server_file(file);
  // The server ends every line with CR LF, so a number at the very end of such a reply may lack digits.
  if (text.contains("\r\n") && !text.contains("# Keyspace") && text.contains("# Stats") &&
      std::isdigit(static_cast<unsigned char>(text.back())) != 0)
    throw InputError{file.name(), 1 + std::ranges::count(text, '\n'),
                     "the reply is cut short in the middle of a line; if it is whole, end it with a line break"};
  std::vector<InfoReply> replies = split_info_replies(std::move(text), file.name());
  std::erase_if(replies, std::not_fn(is_telling));
  if (replies.empty())
    throw InputError{file.name(), "holds no INFO reply; expected the output of `redis-cli INFO all`"};
  for (const InfoReply& reply : replies) {
    if (reply.text("redis_mode") == "sentinel" || reply.fields.contains("sentinel_masters"))
      throw InputError{file.name(), "is the INFO of a Sentinel, which holds no keys; ask the primary that it watches"};
    if (reply.fields.contains("dragonfly_version"))
      throw InputError{file.name(), "is the INFO of Dragonfly, which expires and evicts in ways of its own"};
    for (const auto& [name, field] : reply.fields)
      if (is_database_field(name) && !reply.part(name, "expires"))
        throw InputError{file.name(), field.line, fmt::format("the line of {} is cut short", name)};
  }
  std::ranges::move(replies, std::back_inserter(all));
}

Duration uptime_of(const InfoReply& reply) {
  return from_seconds(std::min(reply.number("uptime_in_seconds").value_or(0), longest_info_seconds));
}

Duration time_between(const InfoReply& earlier, const InfoReply& later) {
  if (earlier.unix_time() && later.unix_time()) return *later.unix_time() - *earlier.unix_time();
  return uptime_of(later) - uptime_of(earlier);
}

void sort_by_time(std::vector<InfoReply>& replies) {
  const auto same_run = [&](const InfoReply& reply) { return reply.text("run_id") == replies[0].text("run_id"); };
  if (std::ranges::all_of(replies, [](const InfoReply& reply) { return reply.unix_time().has_value(); }))
    std::ranges::stable_sort(replies, {}, &InfoReply::unix_time);
  else if (!replies[0].text("run_id").empty() && std::ranges::all_of(replies, same_run))
    std::ranges::stable_sort(replies, {}, uptime_of);
}

/// Drops the replies whose counters cannot be subtracted from the last one's.
void keep_last_stretch(InfoHistory& history) {
  std::vector<InfoReply>& replies = history.replies;
  for (auto later = replies.end() - 1; later != replies.begin(); --later) {
    const InfoReply& earlier = *(later - 1);
    const auto fell = [&](std::string_view name) {
      return later->number(name).value_or(0x1p63) < earlier.number(name);
    };
    const bool restarted = earlier.text("run_id") != later->text("run_id") || fell("uptime_in_seconds");
    if (restarted && earlier.unix_time() && later->unix_time() &&
        uptime_of(*later) > time_between(earlier, *later) + 2s)
      throw InputError{later->file, "the INFO replies are from different servers; give those of one node"};
    history.counters_were_reset =
        !restarted && (fell("total_commands_processed") || fell("keyspace_hits") || fell("keyspace_misses"));
    if (!restarted && !history.counters_were_reset) continue;
    history.facts.notes.push_back(fmt::format("{} between the INFO replies, so those from before are left out.",
                                              restarted ? "The server restarted" : "The counters were reset"));
    replies.erase(replies.begin(), later);
    break;
  }
  if (replies.size() > 1 && uptime_of(replies.back()) > 0s && history.span() == 0s) {
    history.facts.notes.emplace_back("The INFO replies are from the same moment, so they count as one.");
    replies.erase(replies.begin(), replies.end() - 1);
  }
}

void note_allocator(const InfoReply& reply, ServerFacts& facts) {
  const std::string_view name = reply.text("mem_allocator");
  const std::string_view release = reply.text("redis_version");
  // A jemalloc newer than the one that the release bundles must be the system's. Otherwise INFO cannot tell.
  const bool predates_7 = release.starts_with("5.") || release.starts_with("6.");
  if ((predates_7 && name.starts_with("jemalloc-5.2")) ||
      ((predates_7 || release.starts_with("7.0.")) && name.starts_with("jemalloc-5.3")))
    facts.allocator = sim::Allocator::jemalloc_system;
  if (name == "libc") facts.allocator = sim::Allocator::libc;
  if (name.starts_with("tcmalloc")) facts.notes.emplace_back("The server uses tcmalloc, which is taken as jemalloc.");
}

void note_server(const InfoReply& reply, ServerFacts& facts) {
  facts.origin = reply.file;
  // Valkey always claims redis_version 7.2.4, for old clients.
  const bool is_valkey = reply.fields.contains("valkey_version");
  if (const std::string_view release = reply.text(is_valkey ? "valkey_version" : "redis_version"); !release.empty())
    facts.set_release(is_valkey, release);
  note_allocator(reply, facts);
  if (const auto bits = reply.number("arch_bits")) facts.is_32_bit = *bits == 32;
  if (const auto bytes = reply.number("used_memory_startup")) facts.startup_memory = Bytes{std::llround(*bytes)};
  // Until its first cron tick a server prints no number here.
  const double ratio = plain_number<double>(reply.text("mem_fragmentation_ratio")).value_or(1);
  if (std::isfinite(ratio) &&
      (ratio - 1) * reply.number("used_memory").value_or(0) > static_cast<double>(mebibytes(100).count))
    facts.fragmentation = std::min(ratio, 100.0);
  const auto count = [](double number) { return static_cast<int>(std::min(number, 1e6)); };
  if (const auto clients = reply.number("connected_clients")) facts.clients = std::max(1, count(*clients));
  if (const auto replicas = reply.number("connected_slaves")) facts.replicas = count(*replicas);

  // Under dynamic-hz, `hz` is the rate of the moment.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> settings{
      {{"maxmemory", "maxmemory"},
       {"maxmemory_policy", "maxmemory-policy"},
       {"hz", "hz"},
       {"configured_hz", "hz"},
       {"repl_backlog_size", "repl-backlog-size"}}};
  for (const auto& [field_name, setting] : settings)
    if (const auto field = reply.fields.find(field_name); field != reply.fields.end())
      facts.state({std::string{setting}, field->second.value, fmt::format("{}:{}", reply.file, field->second.line)});

  if (reply.text("cluster_enabled") == "1") facts.notes.emplace_back("The INFO is that of one node of a cluster.");
  if (reply.text("role") == "slave")
    facts.notes.emplace_back("The INFO is a replica's; its primary does the expiring and evicting.");
}

/// A reply of some sections only, or one that is cut short, would seem to count zero of the rest.
void keep_fullest(InfoHistory& history) {
  const auto fullness = [](const InfoReply& reply) {
    constexpr std::array needed{"uptime_in_seconds", "expired_keys", "evicted_keys", "keyspace_hits",
                                "keyspace_misses"};
    return std::ranges::count_if(needed, [&](const char* name) { return reply.fields.contains(name); });
  };
  const auto most = fullness(*std::ranges::max_element(history.replies, {}, fullness));
  if (std::erase_if(history.replies, [&](const InfoReply& reply) { return fullness(reply) < most; }) > 0)
    history.facts.notes.emplace_back("An INFO reply lacks counters that another has, so it is left out.");
}

InfoHistory history_of(std::vector<InfoReply> replies) {
  InfoHistory history{.replies = std::move(replies)};
  keep_fullest(history);
  sort_by_time(history.replies);
  keep_last_stretch(history);
  note_server(history.last(), history.facts);
  return history;
}

}  // namespace

std::string_view InfoReply::text(std::string_view name) const {
  const auto field = fields.find(name);
  return field == fields.end() ? std::string_view{} : field->second.value;
}

std::optional<double> InfoReply::number(std::string_view name) const {
  if (!fields.contains(name)) return std::nullopt;
  return info_number(*this, name, text(name));
}

std::optional<double> InfoReply::part(std::string_view name, std::string_view part_name) const {
  for (std::string_view rest = text(name); !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(item.size() + 1, rest.size()));
    const std::size_t equals = item.find('=');
    if (equals != std::string_view::npos && sim::lower_case(without_edges(item.substr(0, equals))) == part_name)
      return info_number(*this, name, without_edges(item.substr(equals + 1)));
  }
  return std::nullopt;
}

std::vector<std::string_view> InfoReply::databases() const {
  std::vector<std::string_view> names;
  for (const auto& [name, field] : fields)
    if (is_database_field(name)) names.emplace_back(name);
  return names;
}

double InfoReply::keyspace_total(std::string_view part_name) const {
  double total = 0;
  for (const std::string_view name : databases()) total += part(name, part_name).value_or(0);
  return total;
}

std::optional<Duration> InfoReply::unix_time() const {
  const std::optional<double> microseconds = number("server_time_usec");
  if (!microseconds) return std::nullopt;
  return 1us * std::llround(std::min(*microseconds, longest_info_seconds * 1e6));
}

Duration InfoHistory::span() const {
  return replies.size() == 1 ? uptime_of(last()) : time_between(replies.front(), last());
}

double InfoHistory::rise(std::string_view counter) const {
  const double before = replies.size() == 1 ? 0 : replies.front().number(counter).value_or(0);
  return std::max(0.0, last().number(counter).value_or(0) - before);
}

double InfoHistory::calls(std::string_view command) const {
  const std::string name = fmt::format("cmdstat_{}", command);
  const double before = replies.size() == 1 ? 0 : replies.front().part(name, "calls").value_or(0);
  return std::max(0.0, last().part(name, "calls").value_or(0) - before);
}

InfoHistory read_info(std::span<const std::string> paths) {
  std::vector<InfoReply> replies;
  for (const std::string& path : paths) add_info_replies(InputFile{path}, replies);
  return history_of(std::move(replies));
}

InfoHistory read_info(InputFile file) {
  std::vector<InfoReply> replies;
  add_info_replies(std::move(file), replies);
  return history_of(std::move(replies));
}

InfoReply parse_info_reply(std::string_view text) {
  return split_info_replies(std::string{text}, "the server's INFO").front();
}

bool looks_like_info(std::string_view head) {
  return std::ranges::any_of(split_info_replies(std::string{head}, ""), [](const InfoReply& reply) {
    // A list of keys can start with "db0:" too.
    return is_telling(reply) && (!reply.fields.contains("db0") || reply.text("db0").starts_with("keys="));
  });
}

}  // namespace evictsim::workloads
