#include "reports/documents/inspect.hpp"

#include "cli/progress.hpp"
#include "cli/report_output.hpp"
#include "cli/scenario_options.hpp"
#include "scenarios/inspection.hpp"
#include "workloads/input_error.hpp"
#include "workloads/traces/trace.hpp"

namespace evictsim::cli {
namespace {

scenarios::Scenario inspected_server(const Arguments& arguments, const workloads::ServerFacts& facts) {
  scenarios::Scenario server{.name = facts.origin};
  apply_server_options(arguments, server, {facts});
  add_preset_notes(server);
  return server;
}

reports::Document inspect_dump_file(const Arguments& arguments, workloads::InputFile file) {
  workloads::Keys keys{trace_from(arguments).patterns};
  workloads::DumpReader dump{std::move(file), keys, workloads::KeyIdentities::unwanted};
  scenarios::Scenario server = inspected_server(arguments, dump.facts());
  const scenarios::Progress progress = progress_line("Reading");
  const auto statistics = scenarios::inspect_dump(dump, server, [&](auto /*keys*/) {
    if (progress) progress(dump.progress());
  });
  return reports::dump_document(statistics, keys.family_names(), server, arguments.has("--show-keys"));
}

reports::Document inspect_file(const Arguments& arguments, workloads::InputFile file) {
  // The annotated redis.conf has 3 KB of comments before its first directive, and more between the next ones.
  constexpr std::size_t head_bytes = 64 << 10;
  workloads::TraceOptions options = trace_from(arguments);
  if (options.format.empty()) {
    if (workloads::looks_like_dump(file.peek(head_bytes))) return inspect_dump_file(arguments, std::move(file));
    file.decode_text();
    const std::string_view head = file.peek(head_bytes).substr(0, head_bytes);
    if (head.starts_with('{') && head.contains("\"families\""))
      throw workloads::InputError{file.name(), "is a scenario; simulate it with `evictsim run`"};
    if (workloads::looks_like_info(head)) {
      const workloads::InfoHistory info = workloads::read_info(std::move(file));
      return reports::info_document(info, inspected_server(arguments, info.facts));
    }
    if (workloads::looks_like_config(head)) {
      const workloads::ConfigFile config = workloads::read_config(std::move(file));
      return reports::config_document(config, inspected_server(arguments, config.facts));
    }
  }
  const std::string name = file.name();
  const std::string_view format = workloads::recognise_trace(file, options);
  return reports::trace_document(workloads::measure_trace(*workloads::open_trace(std::move(file), options)), format,
                                 name);
}

int run_inspect(const Arguments& arguments) {
  ReportOutput output{arguments};
  output.write(inspect_file(arguments, workloads::InputFile{*arguments.text("FILE")}));
  return exit_done;
}

}  // namespace

Command inspect_command() {
  const std::vector<Option> own{
      {.name = "FILE",
       .help = "A trace, an RDB dump, INFO replies, a redis.conf or CONFIG GET output; - is standard input",
       .required = true,
       .names_input = true},
      {.name = "--show-keys", .help = "Name a dump's biggest keys, which are otherwise shown by family"}};
  return {.name = "inspect",
          .summary = "Describe a trace, dump, INFO reply or config: what is in it, and what is risky?",
          .examples = {{"What fills this dump?", "evictsim inspect dump.rdb"},
                       {"What would the same keys take on another server?",
                        "evictsim inspect dump.rdb --server valkey-9.1"},
                       {"What is risky in this server's settings?", "evictsim inspect info-2.txt"}},
          .options = joined({own, report_options(), trace_options(), server_options()}),
          .run = run_inspect};
}

}  // namespace evictsim::cli
