#include "scenarios/scenario_fields.hpp"

#include <ranges>

#include "scenarios/family_fields.hpp"
#include "sim/spelling.hpp"

namespace evictsim::scenarios {
namespace {

using json::Codec;
using json::field;
using json::Need;
using json::Node;

constexpr std::size_t longest_text = 10'000;

/// Names with values that somebody else checks: server settings, or a trace's flags, which may repeat.
Codec<SettingValues> named_values(const std::string& words, const std::vector<std::string_view>& names) {
  return {{words,
           {{"type", R"("object")"}, {"propertyNames", json::object_text(json::choice(names).form.schema)}},
           {},
           true},
          [names](const Node& node) {
            SettingValues values;
            for (const auto& [spelling, given] : node.members()) {
              const std::string name{names[json::position_of(spelling, names, "setting", given)]};
              const auto add = [&](const Node& item) {
                const std::string text = item.text();
                values.push_back({name, text == "true" ? "yes" : text == "false" ? "no" : text, given.place()});
              };
              if (sim::find_setting(name) != nullptr)
                add(given);
              else
                std::ranges::for_each(given.items(), add);
            }
            return values;
          },
          [](const SettingValues& values) {
            json::Members members;
            for (const SettingValue& value : values) {
              std::vector<std::string> texts;
              for (const SettingValue& other : values)
                if (other.name == value.name) texts.push_back(json::string_text(other.text));
              const bool last_wins = texts.size() == 1 || sim::find_setting(value.name) != nullptr;
              std::erase_if(members, [&](const auto& member) { return member.first == value.name; });
              members.emplace_back(value.name, last_wins ? texts.back() : json::list_text(texts));
            }
            return values.empty() ? "" : json::object_text(members);
          }};
}

Codec<SettingValues> server_settings() {
  std::vector<std::string_view> names = sim::names_of(sim::settings);
  for (const sim::Setting& setting : sim::settings)
    if (!setting.alias.empty()) names.push_back(setting.alias);
  return named_values("server settings, as in redis.conf", names);
}

Codec<Event> event() {
  const auto action = [](std::string_view name, const auto& codec, std::string_view help) {
    return json::alternative<Event>(name, &Event::action, codec, help);
  };
  const auto load = json::object<BulkLoad>(
      "load",
      {field("family", &BulkLoad::family, json::words(longest_family_name), "Whose keys to write", Need::required),
       field("keys", &BulkLoad::keys, json::count(0, workloads::max_family_keys), "How many; 0 for all"),
       field("rate", &BulkLoad::rate, json::number(0, 1e9), "Writes a second; 0 for all at once")});
  const auto flush = json::object<sim::Flush>(
      "flush", {field("database", &sim::Flush::database,
                      json::maybe(json::as<std::uint8_t>(json::count(0, sim::max_databases - 1))), "Only this one")});
  const auto scan = json::object<sim::ScanSweep>(
      "scan", {field("count", &sim::ScanSweep::keys_per_call, json::count(1, 1'000'000'000), "Keys in each call"),
               field("pause", &sim::ScanSweep::pause, json::duration(1us), "Between calls"),
               field("repeats", &sim::ScanSweep::repeats, json::truth(), "Whether it starts again at the end")});
  const Codec<sim::ClientBuffers> buffers{
      json::size().form, [](const Node& node) { return sim::ClientBuffers{json::size().read(node)}; },
      [](const sim::ClientBuffers& value) { return json::size().write(value.held); }};
  const auto fork = json::object<sim::Fork>(
      "fork", {field("lasts", &sim::Fork::lasts, json::duration(), "How long the child lives")});
  const auto restart = json::object<sim::Restart>(
      "restart", {field("from", &sim::Restart::from, json::as<sim::Persistence>(json::choice({"none", "rdb", "aof"})),
                        "What the server loads"),
                  field("downtime", &sim::Restart::downtime, json::duration(), "Before it starts to load")});
  Codec<Event> codec = json::object<Event>(
      "event", {field("at", &Event::at, json::instant(), "When it happens, on every primary", Need::required),
                action("settings", server_settings(), "CONFIG SET"), action("load", load, "A bulk load"),
                action("flush", flush, "FLUSHALL or FLUSHDB"),
                action("scan", scan, "A SCAN of every key, which deletes the dead ones"),
                action("client_buffers", buffers, "What clients hold in buffers from now on"),
                action("fork", fork, "BGSAVE"), action("restart", restart, "The server stops and starts again"),
                action("failover", json::object<sim::Failover>("true", {}), "A replica becomes the primary")});
  codec.read = [read = codec.read](const Node& node) {
    Event parsed = read(node);
    const auto* values = std::get_if<SettingValues>(&parsed.action);
    if (std::ranges::count_if(node.members(), [](const auto& member) { return !member.second.is_null(); }) != 2 ||
        (values != nullptr && values->empty()))
      node.fail(R"(expected "at" and one action, such as "settings")");
    return parsed;
  };
  return codec;
}

Codec<sim::Replication> replication() {
  using sim::Replication;
  return json::object<Replication>(
      "replication",
      {field("replicas", &Replication::replicas, json::as<int>(json::count(0, 1000)), "For each primary"),
       field("lag", &Replication::lag, json::duration(), "How far they are behind"),
       field("read_share", &Replication::read_share, json::number(0, 1), "The reads that they serve")});
}

Codec<Host> host() {
  return json::object<Host>(
      "host", {field("ram", &Host::ram, json::maybe(json::size()), "What one node may use"),
               field("fragmentation", &Host::fragmentation, json::number(1, 100), "Assumed RSS over used_memory"),
               field("fork_allowance", &Host::fork_allowance, json::number(0, 1),
                     "The assumed share of pages copied during a background save")});
}

Codec<Evidence> evidence() {
  return json::object<Evidence>(
      "evidence",
      {field("largest_maxmemory", &Evidence::largest_maxmemory, json::maybe(json::size()),
             "The largest size that the measurements speak for"),
       field("fragmentation", &Evidence::fragmentation, json::maybe(json::number(0, 1e6)), "As INFO reported it"),
       field("notes", &Evidence::notes, json::list_of(json::words(longest_text), 1000), "Repeated in every answer")});
}

/// Also records where the value came from.
json::Field<Scenario> traced(json::Field<Scenario> row, std::string Scenario::* origin) {
  row.read = [read = row.read, origin](Scenario& scenario, const Node& node) {
    read(scenario, node);
    scenario.*origin = node.place();
  };
  return row;
}

std::vector<json::Field<Scenario>> make_scenario_fields() {
  using json::as;
  using json::count;
  using json::maybe;
  constexpr std::size_t most_events = 10'000;
  constexpr std::size_t most_alternatives = 64;
  const auto text = json::words(longest_text);
  const auto version_row = json::choice(sim::names_of(sim::versions));
  const Codec<const sim::Version*> version{
      version_row.form, [read = version_row.read](const Node& node) { return &sim::versions[read(node)]; },
      [](const sim::Version* row) { return json::string_text(row->name); }};
  const auto families = json::list_of(json::object("family", family_fields()), sim::max_families);
  return {
      {{"format", "The version of this file's format", count(1, scenario_format).form},
       [](Scenario& /*scenario*/, const Node& node) { count(1, scenario_format).read(node); },
       [](const Scenario& /*scenario*/) { return ""; }},
      {{"$schema", "For editors; ignored", text.form},
       [](Scenario& /*scenario*/, const Node& /*node*/) {},
       [](const Scenario& /*scenario*/) { return ""; }},
      field("question", &Scenario::question, text, "What the scenario asks, in one line"),
      field("description", &Scenario::description, text, "Anything else that a reader should know"),
      traced(field("server", &Scenario::version, version, "The release to simulate"), &Scenario::server_origin),
      traced(field("allocator", &Scenario::allocator,
                   as<sim::Allocator>(json::choice({std::from_range, sim::allocator_names})),
                   "What the server was built with; Debian's builds use jemalloc-system"),
             &Scenario::allocator_origin),
      field("is_32_bit", &Scenario::is_32_bit, json::truth(), "A 32-bit build, which without maxmemory stops at 3 GB"),
      field("preset", &Scenario::preset, text, "A managed service whose defaults to start from"),
      field("settings", &Scenario::settings, server_settings(), "Over the defaults of the release and the preset"),
      field("primaries", &Scenario::primaries, as<int>(count(1, sim::max_primaries)),
            "More than one is a cluster, with the settings applying to each node"),
      field("clients", &Scenario::clients, as<int>(count(0, 1'000'000)), "Connections to each primary"),
      field("replication", &Scenario::replication, replication(), "Replicas"),
      field("startup_memory", &Scenario::startup_memory, maybe(json::size()),
            "used_memory_startup, if not the release's"),
      field("host", &Scenario::host, host(), "How used_memory is turned into RAM"),
      field("duration", &Scenario::duration, maybe(json::duration(1ms)),
            "Without it, to the end of the trace, or 10m, or past all that the scenario schedules"),
      field("warmup", &Scenario::warmup, maybe(json::duration()), "What the totals leave out at the start"),
      field("interval", &Scenario::interval, maybe(json::duration(1ms)), "Between the rows of the series"),
      field("seed", &Scenario::seed, as<std::uint64_t>(count(0, (std::int64_t{1} << 53) - 1)),
            "Of every random choice"),
      field("sample", &Scenario::sample, maybe(json::number(1e-6, 1)),
            "The share of keys to simulate, taken to the nearest power of two"),
      field("trace", &Scenario::trace, text, "Recorded requests: a path, from the scenario's folder"),
      field("trace_flags", &Scenario::trace_flags,
            named_values("trace flags without their dashes", sim::names_of(workloads::trace_flags())),
            "How to read them"),
      field("snapshot", &Scenario::snapshot, text, "A dump to start from: a path, from the scenario's folder"),
      field("protect", &Scenario::protect, json::list_of(json::words(longest_family_name), sim::max_families),
            "Families, recorded or not, in which an eviction or a refused write fails the verdict"),
      field("families", &Scenario::families, families, "The synthetic workload"),
      field("alternatives", &Scenario::alternatives, json::list_of(families, most_alternatives),
            "Other workloads that fit the same evidence; answers range over them"),
      field("evidence", &Scenario::evidence, evidence(), "What a fitted scenario rests on"),
      field("events", &Scenario::events, json::list_of(event(), most_events), "What happens to the server, and when"),
  };
}

}  // namespace

const std::vector<json::Field<Scenario>>& scenario_fields() {
  static const auto fields = make_scenario_fields();
  return fields;
}

}  // namespace evictsim::scenarios
