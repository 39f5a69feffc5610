#include "scenarios/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "scenarios/family_fields.hpp"
#include "sim/spelling.hpp"
#include "workloads/input_error.hpp"
#include "workloads/traces/input_file.hpp"

namespace evictsim::scenarios {
namespace {

using json::Codec;
using json::field;
using json::Need;
using json::Node;
using workloads::Family;

constexpr std::size_t longest_text = 10'000;

/// Names with values that somebody else checks: server settings, or a trace's flags, which may repeat.
Codec<SettingValues> named_values(const std::string& words, const std::vector<std::string_view>& names) {
  return {{words, {{"type", R"("object")"}, {"propertyNames", json::object_text(json::choice(names).form.schema)}}},
          [names](const Node& node) {
            SettingValues values;
            for (const auto& [spelling, given] : node.members()) {
              const std::string name{names[json::position_of(spelling, names, "setting", given)]};
              for (const Node& item : given.items()) {
                const std::string text = item.text();
                values.push_back({name, text == "true" ? "yes" : text == "false" ? "no" : text, given.place()});
              }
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
    if (std::ranges::count_if(node.members(), [](const auto& member) { return !member.second.is_null(); }) != 2)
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
                   as<sim::Allocator>(json::choice({sim::allocator_names.begin(), sim::allocator_names.end()})),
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
      field("duration", &Scenario::duration, maybe(json::duration(1ms)), "Without it, to the end of the trace, or 10m"),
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

const std::vector<json::Field<Scenario>>& scenario_fields() {
  static const auto fields = make_scenario_fields();
  return fields;
}

const Codec<Scenario>& scenario_codec() {
  static const auto codec = json::object("scenario", scenario_fields());
  return codec;
}

/// Sets the field at a dotted path, such as "popularity.zipf". Members that the path does not name keep their values.
template <class Owner>
void set_path(Owner& owner, const std::vector<json::Field<Owner>>& fields, std::string_view path,
              std::string_view value, const std::string& origin) {
  const Node node = Node::from_flag(value, origin);
  const std::size_t dot = path.find('.');
  const auto& row = fields[json::position_of(path.substr(0, dot), sim::names_of(fields), "field", node)];
  if (dot == std::string::npos) return row.read(owner, node);
  const std::string member{path.substr(dot + 1)};
  json::Members members{
      {member, node.is_object() || node.is_list() ? std::string{value} : json::string_text(node.text())}};
  const bool is_record = !row.form.fields.empty() && row.form.fields.front().object == row.form.words;
  if (const std::string current = row.write(owner); is_record && !current.empty())
    for (const auto& [name, other] : Node::from_flag(current, origin).members())
      if (name != member && !other.is_list()) members.emplace_back(name, json::string_text(other.text()));
  row.read(owner, Node::from_flag(json::object_text(members), origin));
}

/// False if no synthetic family has the name that starts `path`.
bool set_family_field(Scenario& scenario, std::string_view path, std::string_view value, const std::string& origin) {
  std::string name = path.starts_with("*.") ? "*" : "";
  for (const Family& family : scenario.families)
    if (path.starts_with(family.name + '.') && family.name.size() > name.size()) name = family.name;
  if (name.empty()) return false;
  const auto set_in = [&](std::vector<Family>& families) {
    for (Family& family : families)
      if (name == "*" || family.name == name)
        set_path(family, family_fields(), path.substr(name.size() + 1), value, origin);
  };
  set_in(scenario.families);
  std::ranges::for_each(scenario.alternatives, set_in);
  return name != "*" || !scenario.is_recorded();
}

}  // namespace

Scenario load_scenario(const std::string& path) {
  workloads::InputFile file{path};
  file.decode_text();
  const std::string_view head = file.peek(1000);
  const std::size_t first = head.find_first_not_of(" \t\r\n");
  if (first == std::string::npos) throw workloads::InputError{file.name(), "the file is empty"};
  if (head[first] != '{' && head[first] != '/')
    throw workloads::InputError{file.name(),
                                "not a scenario, which is a JSON object; give a trace with --trace, a dump with "
                                "--snapshot and a redis.conf with --config"};
  Scenario scenario = parse_scenario(file.read_all(largest_scenario_file.count), file.name());
  for (std::string* input : {&scenario.trace, &scenario.snapshot})
    if (!input->empty() && *input != "-") *input = std::filesystem::path{path}.parent_path() / *input;
  return scenario;
}

Scenario parse_scenario(std::string_view text, const std::string& name) {
  const Node root = Node::parse(text, name);
  // A later format may have fields that this release would only call misspelt.
  for (const auto& [member, value] : root.members())
    if (member == "format" && json::count(1, INT32_MAX).read(value) > scenario_format)
      value.fail(fmt::format("this release reads formats up to {}; use a newer evictsim", scenario_format));
  Scenario scenario = scenario_codec().read(root);
  scenario.name = name;
  return scenario;
}

std::string scenario_text(const Scenario& scenario) {
  const Scenario defaults;
  json::Members members{{"format", std::to_string(scenario_format)}};
  for (const auto& row : scenario_fields())
    if (std::string value = row.write(scenario); value != row.write(defaults) || row.name == "server")
      members.emplace_back(row.name, std::move(value));
  return json::object_text(members) + '\n';
}

void set_field(Scenario& scenario, std::string_view name, std::string_view value, const std::string& origin) {
  if (const sim::Setting* setting = sim::find_setting(name)) {
    scenario.settings.push_back({std::string{setting->name}, std::string{value}, origin});
    return;
  }
  if (set_family_field(scenario, name, value, origin)) return;
  const std::string_view head = name.substr(0, name.find('.'));
  std::vector<std::string_view> known = sim::names_of(scenario_fields());
  if (head != name && scenario.is_recorded() && std::ranges::count(known, head) == 0) {
    scenario.trace_flags.push_back({"rewrite", fmt::format("{}={}", name, value), origin});
    return;
  }
  for (const auto& names : {sim::names_of(sim::settings), sim::names_of(scenario.families)})
    known.insert(known.end(), names.begin(), names.end());
  const Node node = Node::from_flag(value, origin);
  const std::size_t position = json::position_of(head, known, head == name ? "setting or field" : "family", node);
  if (position >= scenario_fields().size() + sim::settings.size())
    node.fail(fmt::format("expected a field of the family, as in {}.ttl", known[position]));
  if (position >= scenario_fields().size()) return set_field(scenario, known[position], value, origin);
  set_path(scenario, scenario_fields(), name, value, origin);
}

std::vector<FieldDescription> describe_fields() { return scenario_codec().form.fields; }

std::string scenario_schema() {
  json::Members schema{{"$schema", R"("http://json-schema.org/draft-07/schema#")"},
                       {"title", R"("evictsim scenario")"}};
  schema.insert(schema.end(), scenario_codec().form.schema.begin(), scenario_codec().form.schema.end());
  return json::object_text(schema) + '\n';
}

}  // namespace evictsim::scenarios
