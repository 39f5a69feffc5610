#include <fmt/format.h>

#include <csignal>
#include <filesystem>

#include "cli/output_file.hpp"
#include "cli/progress.hpp"
#include "cli/scenario_options.hpp"
#include "reports/writers/typesetting.hpp"
#include "scenarios/human.hpp"
#include "scenarios/runner.hpp"
#include "scenarios/saved_server.hpp"
#include "sim/spelling.hpp"
#include "workloads/dumps/rdb_reader.hpp"
#include "workloads/input_error.hpp"
#include "workloads/traces/salt.hpp"
#include "workloads/traces/trace_writer.hpp"

namespace evictsim::cli {
namespace {

constexpr std::size_t max_salt_file_bytes = 1 << 20;

bool is_piped(const std::string& path) {
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(path == "-" ? "/dev/stdin" : path, ignored);
  return std::filesystem::exists(status) && !std::filesystem::is_regular_file(status);
}

/// The option under which `run` would take the file.
std::string role_of_file(const std::string& path) {
  std::error_code ignored;
  if (path == "-" || is_piped(path)) return "--trace";
  if (!std::filesystem::exists(path, ignored) || path.ends_with(".json")) return "SCENARIO";
  workloads::InputFile file{path};
  if (workloads::looks_like_dump(file.peek(16))) return "--snapshot";
  return file.peek(1).starts_with('{') && workloads::recognise_trace(file).empty() ? "SCENARIO" : "--trace";
}

scenarios::Scenario scenario_to_convert(Arguments arguments) {
  const std::string path = *arguments.text("FILE");
  const std::string role = role_of_file(path);
  if (arguments.has(role))
    throw workloads::InputError{path, "is a dump too; give the trace here, and its dump as --snapshot"};
  arguments.values[role] = {path};
  scenarios::Scenario scenario = scenario_from(arguments);
  scenario.primaries = std::max(scenario.primaries, 2);  // Keys get their slots only for a cluster.
  return scenario;
}

/// None for a scenario, whose keys are made up: its export then replays exactly.
std::optional<workloads::Salt> salt_for(const Arguments& arguments, const scenarios::Scenario& scenario) {
  const auto path = arguments.text("--salt-file");
  if (!path) return scenario.is_recorded() ? std::optional{workloads::Salt{}} : std::nullopt;
  std::string secret = workloads::InputFile{*path}.read_all(max_salt_file_bytes);
  secret.erase(secret.find_last_not_of("\r\n") + 1);
  if (secret.empty()) throw workloads::InputError{*path, "is empty; make a salt with `head -c 32 /dev/urandom`"};
  return workloads::Salt{secret};
}

bool writes_csv(const Arguments& arguments, const std::string& output) {
  const std::string format = sim::lower_case(
      arguments.text("--format").value_or(sim::lower_case(output).ends_with(".csv") ? "csv" : "binary"));
  if (format != "csv" && format != "binary")
    throw workloads::InputError{"--format", sim::suggest(format, {"binary", "csv"})};
  return format == "csv";
}

/// Passes a source's keys or requests to a writer, under a salt.
struct SaltedCopy {
  /// Returns how many there were.
  template <class Row>
  std::int64_t all(std::span<const Row> (workloads::RequestSource::*next)()) {
    const scenarios::Progress progress = progress_line("Converting");
    std::int64_t count = 0;
    std::vector<Row> rows;
    for (auto batch = (source.*next)(); !batch.empty(); batch = (source.*next)()) {
      rows.assign_range(batch);
      for (Row& row : rows) {
        if (salt) row.key = salt->hide(row.key);
        if (salt && !keeps_slots) row.slot = salt->hide_slot(row.slot);
        if (row.family >= families.size()) writer.name_families(families = source.family_names());
      }
      writer.write(rows);
      count += std::ssize(rows);
      if (progress) progress(source.progress());
    }
    return count;
  }

  workloads::RequestSource& source;
  workloads::TraceWriter& writer;
  const std::optional<workloads::Salt>& salt;
  bool keeps_slots = false;
  std::vector<std::string> families;
};

int convert_file(const Arguments& arguments) {
  // A live capture has no other end than a signal. A file that is cut short by one leaves no output.
  if (is_piped(*arguments.text("FILE")))
    for (const int stop : {SIGINT, SIGTERM, SIGHUP}) std::signal(stop, [](int) { workloads::end_piped_input(); });

  const scenarios::Scenario scenario = scenario_to_convert(arguments);
  const std::optional<workloads::Salt> salt = salt_for(arguments, scenario);
  const bool is_csv = writes_csv(arguments, *arguments.text("--output"));
  OutputFile output{arguments, input_files_of(scenario)};
  if (!is_csv && output.is_terminal())
    throw workloads::InputError{"-o", "a binary trace is not for a terminal; name a file, or use --format csv"};

  const auto source = scenarios::open_requests(scenario);
  Bytes size;
  const auto writer = (is_csv ? workloads::csv_trace_writer : workloads::binary_trace_writer)(
      [&](std::string_view bytes) { output.write(bytes), size += Bytes{std::ssize(bytes)}; },
      {.unix_time = source->unix_time_at_zero(), .server = scenarios::saved_server_text(scenario)});
  SaltedCopy copy{.source = *source, .writer = *writer, .salt = salt, .keeps_slots = arguments.has("--keep-slots")};
  const std::int64_t keys = copy.all(&workloads::RequestSource::next_stored_keys);
  const std::int64_t requests = copy.all(&workloads::RequestSource::next_batch);
  const std::vector<std::string> notes = source->notes();
  writer->finish(notes);
  output.commit();

  using scenarios::human;
  std::string summary = fmt::format("Wrote {} requests{} in {}.\n", human(requests),
                                    keys > 0 ? fmt::format(" and a dump's {} keys", human(keys)) : "", human(size));
  if (salt) {
    summary += "All that it keeps of the keys' text is the names of their families:";
    for (const std::string& name : copy.families) summary += ' ' + reports::printable(name);
    summary += '\n';
  }
  for (const std::string& note : notes) summary += reports::printable(note) + '\n';
  std::fputs(summary.c_str(), stderr);
  return exit_done;
}

}  // namespace

Command convert_command() {
  const std::vector<Option> own{
      {.name = "FILE",
       .help = "A trace, a dump or a scenario; - is a trace on standard input",
       .required = true,
       .names_input = true},
      required(output_option("Where to write; - is standard output")),
      {.name = "--format",
       .value_name = "FORMAT",
       .help = "By default binary, or csv if the output's name ends in .csv",
       .choices = {"binary", "csv"}},
      {.name = "--snapshot",
       .value_name = "FILE",
       .help = "The dump that the trace follows, to convert with it",
       .names_input = true},
      {.name = "--salt-file",
       .value_name = "FILE",
       .help = "A secret to hash keys under, so that conversions match; by default a random one",
       .names_input = true},
      {.name = "--keep-slots", .help = "Keep real cluster slots, which can confirm a guess at a key"},
      {.name = "--duration", .value_name = "TIME", .help = "Stop after this much of the trace or scenario"},
      {.name = "--seed", .value_name = "N", .help = "Of a scenario's requests"},
      threads_option(),
  };
  return {.name = "convert",
          .summary = "Write a trace again: compact, fast to read, and free of keys and values",
          .examples = {{"Capture until Ctrl-C", "redis-cli MONITOR | evictsim convert - -o capture.evt"},
                       {"A capture and the dump that it follows, in one file",
                        "evictsim convert monitor.log --snapshot dump.rdb -o node.evt"},
                       {"A scenario's requests", "evictsim convert zipf --duration 10s -o zipf.csv"}},
          .options = joined({own, trace_options()}),
          .run = convert_file};
}

}  // namespace evictsim::cli
