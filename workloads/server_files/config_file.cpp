#include "workloads/server_files/config_file.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"
#include "workloads/server_files/info.hpp"
#include "workloads/server_files/text_lines.hpp"
#include "workloads/traces/cells.hpp"

namespace evictsim::workloads {
namespace {

/// A directive that moves memory or eviction and is not modelled, unless it has its neutral value.
struct UnmodelledDirective {
  std::string_view name;
  std::string_view neutral;
  std::string_view note;
};
constexpr std::array unmodelled_directives{
    UnmodelledDirective{"activedefrag", "no", "activedefrag is on; its CPU time is not modelled."},
    UnmodelledDirective{"cluster-enabled", "no", "The config is that of one node of a cluster."},
    UnmodelledDirective{"list-compress-depth", "0",
                        "list-compress-depth is not modelled, so long lists come out large."},
    UnmodelledDirective{"loadmodule", "", "The config loads modules, whose own memory is not modelled."},
    UnmodelledDirective{"maxmemory-clients", "0", "maxmemory-clients is not modelled: no client is ever evicted."},
    UnmodelledDirective{"replica-ignore-maxmemory", "yes", "Replicas that evict by themselves are not modelled."},
    UnmodelledDirective{"slave-ignore-maxmemory", "yes", "Replicas that evict by themselves are not modelled."},
};

/// A directive that came with a release, the newest first.
struct ReleaseMark {
  std::string_view name;
  std::string_view version;
};
constexpr std::array release_marks{
    ReleaseMark{"commandlog-request-larger-than", "valkey-9.1"},
    ReleaseMark{"dual-channel-replication-enabled", "valkey-8.0"},
    ReleaseMark{"cluster-slot-stats-enabled", "redis-8.8"},
    ReleaseMark{"max-new-connections-per-cycle", "redis-7.4"},
    ReleaseMark{"set-max-listpack-entries", "redis-7.2"},
    ReleaseMark{"hash-max-listpack-entries", "redis-7.0"},
    ReleaseMark{"active-expire-effort", "redis-6.2"},
    ReleaseMark{"dynamic-hz", "redis-5.0"},
};

/// They show that a file is a config, though the model needs none of them.
constexpr std::array<std::string_view, 12> common_directives{
    "appendonly", "bind", "daemonize",      "dbfilename",  "dir",  "include",
    "logfile",    "port", "protected-mode", "requirepass", "save", "unixsocket"};

const sim::Setting* server_setting(std::string_view name) {
  const sim::Setting* setting = sim::find_setting(name);
  return setting != nullptr && !setting->yardstick ? setting : nullptr;
}

bool is_known_directive(const std::string& name) {
  const auto has = [&](const auto& rows, auto field) { return std::ranges::contains(rows, name, field); };
  return server_setting(name) != nullptr || has(unmodelled_directives, &UnmodelledDirective::name) ||
         has(release_marks, &ReleaseMark::name) || has(common_directives, std::identity{});
}

/// Whether the text has a directive and its value on each line, as redis.conf and `redis-cli -3 --raw` do.
bool has_directive_lines(std::string_view text) {
  bool found = false;
  for_each_stated_line(text, [&](std::string_view line, std::int64_t /*number*/) {
    const Directive directive{line};
    found = found || (!directive.arguments.empty() && is_known_directive(sim::lower_case(directive.name)));
  });
  return found;
}

constexpr std::string_view list_punctuation = " \t\"',;:=>[]{}";

/// The value that starts `text`: up to its closing quote if one opened it, or else a word and any unit after it.
/// Empty if it is cut short.
std::string listed_value(std::string_view text, char before) {
  if (before == '"' || before == '\'') {
    const std::size_t close = text.find(before);
    std::string value{text.substr(0, close == std::string_view::npos ? 0 : close)};
    if (const auto number = read_decimal(value, '.'); number && number->billionths == 0)
      value = std::to_string(number->whole);
    std::erase(value, ' ');
    return value;
  }
  const std::size_t end = std::min(text.find_first_of(list_punctuation), text.size());
  const std::string_view next = Directive{without_edges(text.substr(end, 32))}.name;
  const bool is_unit = !next.empty() && next.size() <= 3 && next.find_first_not_of("kmgib") == std::string_view::npos;
  return fmt::format("{}{}", text.substr(0, end), is_unit ? next : "");
}

/// Every other form of CONFIG GET is names and values in turn, among numbering, quotes and punctuation. So are a
/// config's lines as grep prints them.
void for_each_listed_pair(std::string_view text, auto visit) {
  std::string name;
  for_each_stated_line(text, [&](std::string_view stated, std::int64_t number) {
    const std::string line = ' ' + sim::lower_case(stated);
    if (line.contains("config get ")) return;  // The prompt.
    for (std::size_t end = 0, start = 0; (start = line.find_first_not_of(list_punctuation, end)) < line.size();) {
      end = line.find_first_of(list_punctuation, start);
      std::string word = line.substr(start, end - start);
      if (word.starts_with('#') && line[start - 1] != '"') return;
      if (word.ends_with(')') || word.ends_with('#') || word.starts_with('$')) continue;
      std::ranges::replace(word, '_', '-');
      if (is_known_directive(word)) {
        name = word;
      } else if (!name.empty()) {
        visit(std::exchange(name, {}), listed_value(std::string_view{line}.substr(start), line[start - 1]), number);
      }
    }
  });
  if (server_setting(name) != nullptr) visit(name, "", 0);
}

bool has_wildcard(std::string_view path) { return path.find_first_of("*?[") != std::string_view::npos; }

/// The files that an `include` names. A config is usually read away from its host, so its own folder comes first.
std::vector<std::string> included_paths(const std::filesystem::path& pattern, const std::filesystem::path& folder) {
  std::vector places{folder / pattern, pattern, folder / pattern.parent_path().filename() / pattern.filename()};
  // Without its folder, a wildcard would take in the config itself.
  if (!has_wildcard(pattern.native())) places.push_back(folder / pattern.filename());
  for (const std::filesystem::path& place : places) {
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner{&found, globfree};
    if (glob(place.c_str(), 0, nullptr, &found) == 0)
      return {std::from_range, std::span{found.gl_pathv, found.gl_pathc}};
  }
  return {};
}

class ConfigReader {
 public:
  ConfigFile read(InputFile file) && {
    config_.facts.origin = file.name();
    const std::string text = read_server_file(file);
    config_.is_config_get = !has_directive_lines(text);
    if (config_.is_config_get && looks_like_info(text))
      throw InputError{file.name(), "is an INFO reply, not a config; give it as --info"};
    if (config_.is_config_get)
      for_each_listed_pair(text, [&](const std::string& name, std::string_view value, std::int64_t line) {
        if (line == 0) throw InputError{file.name(), fmt::format("ends before the value of {}", name)};
        if (value.empty() && server_setting(name) != nullptr)
          throw InputError{file.name(), line, fmt::format("the value of {} is cut short", name)};
        take(name, value, file.name(), line);
      });
    else
      read_directives(text, file.name(), 0);
    if (names_.empty())
      throw InputError{file.name(), "holds no server setting; expected a redis.conf or the output of CONFIG GET"};
    infer_version();
    for (const UnmodelledDirective* directive : in_effect_) config_.facts.notes.emplace_back(directive->note);
    const auto repeats = std::ranges::unique(config_.facts.notes);
    config_.facts.notes.erase(repeats.begin(), repeats.end());
    return std::move(config_);
  }

 private:
  void read_directives(std::string_view text, const std::string& file, int depth) {
    for_each_stated_line(text, [&](std::string_view line, std::int64_t number) {
      constexpr std::string_view command = "config set ";
      const Directive directive{line.substr(sim::lower_case(line).starts_with(command) ? command.size() : 0)};
      const std::string name = sim::lower_case(directive.name);
      const std::string_view value = without_edges(directive.arguments, "\"'");
      if (name == "include") return include(value, file, number, depth + 1);
      if (!is_known_directive(name)) return refuse_misspelling(name, file, number);
      if (server_setting(name) != nullptr && (value.empty() || value.find_first_of(" \t") != std::string_view::npos))
        throw InputError{
            file, number,
            fmt::format("{} takes one word, and no comment may follow it; the server would not start", name)};
      take(name, value, file, number);
    });
  }

  void include(std::string_view pattern, const std::string& file, std::int64_t line, int depth) {
    const std::vector<std::string> paths = included_paths(pattern, std::filesystem::path{file}.parent_path());
    if (paths.empty() && !has_wildcard(pattern))
      throw InputError{file, line,
                       fmt::format("the included file {:.200} is missing; copy it next to this one", pattern)};
    if (paths.empty()) config_.facts.notes.push_back(fmt::format("The include at {}:{} matches no file.", file, line));
    for (const std::string& path : paths) {
      if (depth > max_include_depth)
        throw InputError{file, line,
                         fmt::format("includes nest more than {} deep; does one include itself?", max_include_depth)};
      if (!std::filesystem::is_regular_file(path))
        throw InputError{file, line, "includes something that is not a file"};
      InputFile included{path};
      const std::string text = read_server_file(included);
      included_bytes_ += text.size();
      if (++included_files_ > max_included_files || included_bytes_ > max_server_file_bytes)
        throw InputError{file, line,
                         fmt::format("includes are past the limit of {} files or 16 MB", max_included_files)};
      read_directives(text, path, depth);
    }
  }

  /// Unknown directives are passed over, as each release adds some. One that is a slip for a setting must not be.
  static void refuse_misspelling(const std::string& name, const std::string& file, std::int64_t line) {
    std::string stem = name.substr(0, name.find_first_of("=:"));
    std::ranges::replace(stem, '_', '-');
    for (const sim::Setting& setting : sim::settings) {
      const bool is_slip = stem == setting.name || (stem.size() >= 8 && sim::is_slip_for(stem, setting.name, 2));
      if (is_slip && !setting.yardstick)
        throw InputError{file, line, fmt::format("unknown directive; did you mean \"{} VALUE\"?", setting.name)};
    }
  }

  void take(const std::string& name, std::string_view value, const std::string& file, std::int64_t line) {
    names_.insert(name);
    if (const sim::Setting* setting = server_setting(name))
      config_.facts.state({std::string{setting->name}, std::string{value}, fmt::format("{}:{}", file, line)});
    const std::string word = sim::lower_case(value);
    if (name == "activedefrag") config_.activedefrag = word == "yes";
    const auto* unmodelled = std::ranges::find(unmodelled_directives, name, &UnmodelledDirective::name);
    if (unmodelled == unmodelled_directives.end()) return;
    in_effect_.erase(unmodelled);
    if (word != unmodelled->neutral) in_effect_.insert(unmodelled);
  }

  /// CONFIG GET * lists all that its server has. Any other file only rules out older releases.
  void infer_version() {
    const bool lists_all = names_.contains("dbfilename") && names_.contains("maxmemory") &&
                           names_.contains("maxmemory-samples") && names_.contains("lfu-decay-time") &&
                           names_.contains("list-compress-depth") && names_.contains("activedefrag");
    for (const ReleaseMark& mark : release_marks) {
      const sim::Version* version = sim::find_version(mark.version);
      if (!names_.contains(mark.name) || (!lists_all && version <= sim::default_version)) continue;
      config_.facts.version = version;
      config_.facts.version_is_inferred = true;
      return;
    }
  }

  ConfigFile config_;
  std::set<std::string, std::less<>> names_;
  std::set<const UnmodelledDirective*> in_effect_;
  int included_files_ = 0;
  std::size_t included_bytes_ = 0;
};

}  // namespace

ConfigFile read_config(const std::string& path) { return read_config(InputFile{path}); }

ConfigFile read_config(InputFile file) { return ConfigReader{}.read(std::move(file)); }

bool looks_like_config(std::string_view head) {
  // A trace can hold any word as a key, but its lines start with a time.
  int lines = 0;
  int timed_lines = 0;
  for_each_stated_line(head, [&](std::string_view line, std::int64_t /*number*/) {
    ++lines;
    const std::size_t after_number = line.find_first_not_of("+0123456789");
    const bool starts_with_time = after_number > 0 && after_number < line.size() &&
                                  line.find_first_of(".-/,;\t") == after_number &&
                                  !line.contains("> ");  // A prompt starts with an address.
    timed_lines += starts_with_time ? 1 : 0;
  });
  if (head.contains('\0') || 4 * timed_lines > lines) return false;
  bool lists_setting = false;
  for_each_listed_pair(head, [&](const std::string& name, std::string_view /*value*/, std::int64_t /*line*/) {
    lists_setting = lists_setting || (name.size() > 2 && server_setting(name) != nullptr);
  });
  return lists_setting || has_directive_lines(head);
}

}  // namespace evictsim::workloads
