#include "live/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "live/stand_in_dump.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::live {
namespace {

// A pipeline is kept short, so that its requests run near their own times and its replies fit the client's fixed
// buffer. More would take memory from the keys.
constexpr std::size_t pipeline_requests = 24;
constexpr std::int64_t pipeline_value_bytes = 8192;
constexpr Duration pipeline_span = 5ms;

// A pipeline's fills wait for its last read. That shows when keys last only a few pipelines, or when a write is refused
// that the next read would have made room for. Requests then go singly for a while.
constexpr std::int64_t short_life_requests = 4 * pipeline_requests;
constexpr std::int64_t single_requests = 2000;

/// A time in the 1970s is moved on by whole turns of both the LRU and the LFU clock, which a server cannot tell apart.
Duration plausible_unix_time(Duration unix_time) {
  constexpr Duration common_turn = std::chrono::seconds{15 << 24};
  return unix_time < common_turn ? unix_time + 7 * common_turn : unix_time;
}

Directives changed_directives(const sim::Config& from, const sim::Config& to, const sim::Version& version) {
  Directives changed;
  for (const sim::Setting& setting : sim::settings) {
    const std::string text = sim::setting_text(to, setting);
    const bool has_old_name = !version.listpacks && !setting.alias.empty();
    if (text != sim::setting_text(from, setting))
      changed.emplace_back(has_old_name ? setting.alias : setting.name, text);
  }
  // A new limit evicts at once, so the settings that govern eviction go before it.
  std::ranges::partition(changed, [](const auto& directive) { return directive.first != "maxmemory"; });
  return changed;
}

Directives directives_of(const sim::Setup& setup) {
  return changed_directives(sim::default_config(*setup.version), setup.config, *setup.version);
}

[[noreturn]] void refuse_to_replay(std::string_view what, std::string_view instead) {
  throw workloads::InputError{"validate", fmt::format("one real server cannot play {}; {}", what, instead)};
}

void check_config(const sim::Config& config) {
  if (config.maxmemory_policy.is_yardstick())
    refuse_to_replay(fmt::format("the yardstick {}", config.maxmemory_policy.name), "choose a policy that it has");
  if (config.max_keys != 0) refuse_to_replay("the yardstick max-keys", "set maxmemory instead");
}

}  // namespace

void check_replayable(const sim::Setup& setup) {
  if (setup.primaries > 1) refuse_to_replay("a cluster", "validate one primary's share of the workload");
  if (setup.replication.replicas > 0) refuse_to_replay("replicas", "validate the primary without them");
  if (setup.is_32_bit) refuse_to_replay("a 32-bit build", "set maxmemory to 3gb instead");
  check_config(setup.config);
  for (const sim::Event& event : setup.events) {
    if (std::holds_alternative<sim::Failover>(event.action)) refuse_to_replay("a failover", "leave that event out");
    if (const auto* change = std::get_if<sim::ChangeSettings>(&event.action)) check_config(change->config);
  }
}

Replay::Replay(const std::filesystem::path& binary, sim::Setup setup, std::span<const sim::StoredKey> snapshot)
    : setup_{std::move(setup)},
      server_{{.binary = binary,
               .settings = directives_of(setup_),
               .unix_time_at_zero = plausible_unix_time(setup_.unix_time_at_zero),
               .prepare =
                   [&](const std::filesystem::path& folder) {
                     if (snapshot.empty()) return;
                     write_stand_in_dump(folder / "dump.rdb", snapshot, plausible_unix_time(setup_.unix_time_at_zero),
                                         stand_ins_);
                   }}},
      client_{std::in_place, server_, stand_ins_} {
  carried_.cpu = -server_.cpu_time();
  for (const sim::Event& event : setup_.events)
    schedule(event.at, [&](Instant at) { std::visit([&](const auto& action) { apply(action, at); }, event.action); });
}

void Replay::serve(std::span<const sim::Request> batch) {
  for (const sim::Request& request : batch) {
    run_agenda_until(request.at);
    enqueue(request);
  }
}

Observation Replay::read(Instant time) {
  flush();
  run_agenda_until(time - 1ns);
  flush();
  server_.advance_to(time);
  server_.freeze(time < up_at_);  // While the server is down, this reads it as it will be once it has loaded.
  Observation observed = observe();
  server_.freeze(false);
  observed.time = time;
  observed.cpu += server_.cpu_time();
  return observed;
}

std::optional<sim::KeyState> Replay::inspect(sim::KeyId key, std::size_t key_bytes, int database) {
  flush();
  client_->select(database);
  const std::string name = stand_ins_.key(key, key_bytes);
  const Instant asked_at = server_.now();
  const std::int64_t left = client_->call({"PTTL", name}).integer;
  constexpr std::int64_t no_such_key = -2;
  if (left == no_such_key) return std::nullopt;
  sim::KeyState state;
  if (left >= 0) state.deadline = asked_at + left * 1ms;
  if (setup_.config.maxmemory_policy.ranking == sim::Ranking::frequency)
    state.lfu_counter = static_cast<int>(client_->call({"OBJECT", "FREQ", name}).integer);
  else
    state.idle = client_->call({"OBJECT", "IDLETIME", name}).integer * 1s;
  return state;
}

Observation Replay::observe() {
  const workloads::InfoReply info = client_->connection().info();
  const auto count = [&](std::string_view field) { return std::llround(info.number(field).value_or(0)); };
  const ClientTally& tally = client_->tally();
  return Observation{.keyspace_hits = count("keyspace_hits") - tally.probe_hits,
                     .keyspace_misses = count("keyspace_misses") - tally.probe_misses,
                     .evicted_keys = count("evicted_keys"),
                     .expired_keys = count("expired_keys"),
                     .rejected_writes = tally.rejected_writes,
                     .expire_cycle_time = count("expire_cycle_cpu_milliseconds") * 1ms,
                     .keys = std::llround(info.keyspace_total("keys")),
                     .expires = std::llround(info.keyspace_total("expires")),
                     .used_memory = {count("used_memory")}}
      .plus(carried_);
}

void Replay::schedule(Instant at, std::function<void(Instant)> step) {
  agenda_.emplace(at, [this, at, step = std::move(step)] {
    if (at < up_at_) return schedule(up_at_, step);
    flush();
    server_.advance_to(at);
    step(at);
  });
}

void Replay::run_agenda_until(Instant time) {
  // The pipeline goes first if it is over, as its misses may put fills on the agenda.
  if (!pipeline_.empty() && time - pipeline_.front().at > pipeline_span) flush();
  while (!agenda_.empty() && agenda_.begin()->first <= time) agenda_.extract(agenda_.begin()).mapped()();
}

void Replay::enqueue(const sim::Request& request) {
  if (request.at < up_at_) {
    carried_.keyspace_misses += is_read(request.command) ? 1 : 0;
    return;
  }
  if (pipeline_.size() >= (sent_ < single_until_ ? 1 : pipeline_requests) ||
      pipeline_bytes_ + request.value.value_bytes > pipeline_value_bytes ||
      std::ranges::any_of(pipeline_, [&](const sim::Request& waiting) {
        return waiting.key == request.key || waiting.untimed != request.untimed ||
               request.at - waiting.at > pipeline_span;
      }))
    flush();
  pipeline_.push_back(request);
  pipeline_bytes_ += request.value.value_bytes;
}

void Replay::flush() {
  if (pipeline_.empty()) return;
  server_.advance_to(pipeline_[pipeline_.size() / 2].at);
  server_.freeze(pipeline_.front().untimed);
  sent_ += std::ssize(pipeline_);
  const std::int64_t refused = client_->tally().rejected_writes;
  std::vector<sim::Request> prompt_fills;
  for (sim::Request fill : client_->run(pipeline_)) {
    const Duration delay = fill.family < setup_.fill_delays.size() ? setup_.fill_delays[fill.family] : Duration{};
    fill.command = sim::Command::set;
    fill.at += delay;
    if (fill.fixed_deadline) fill.ttl = fill.ttl == delay ? -1ns : fill.ttl - delay;  // Zero would mean none.
    if (delay == Duration{})
      prompt_fills.push_back(fill);
    else
      agenda_.emplace(fill.at, [this, fill] { enqueue(fill); });
  }
  client_->run(prompt_fills);
  if (client_->tally().rejected_writes == refused)
    note_fills(prompt_fills);
  else if (setup_.config.maxmemory_policy.keys != sim::KeySet::none)
    single_until_ = sent_ + single_requests;
  server_.freeze(false);
  pipeline_.clear();
  pipeline_bytes_ = 0;
}

void Replay::note_fills(std::span<const sim::Request> fills) {
  while (!recent_fills_.empty() && recent_fills_.front().sent < sent_ - short_life_requests) recent_fills_.pop_front();
  for (const sim::Request& fill : fills) {
    if (std::ranges::contains(recent_fills_, fill.key, &Fill::key)) single_until_ = sent_ + single_requests;
    recent_fills_.push_back({fill.key, sent_});
  }
}

void Replay::apply(const sim::ChangeSettings& change, Instant /*at*/) {
  for (const auto& [name, value] : changed_directives(setup_.config, change.config, *setup_.version))
    client_->call({"CONFIG", "SET", name, value});
  setup_.config = change.config;
}

void Replay::apply(const sim::Flush& emptied, Instant /*at*/) {
  if (emptied.database) client_->select(*emptied.database);
  client_->call({emptied.database ? "FLUSHDB" : "FLUSHALL"});
}

// A command that is never finished keeps its arguments in memory, and these fill an allocator's size class exactly.
void Replay::apply(const sim::ClientBuffers& buffers, Instant /*at*/) {
  constexpr std::int64_t block = 8192;
  constexpr std::int64_t string_header = 6;
  hoarder_.reset();
  if (const std::int64_t blocks = buffers.held.count / block; blocks > 0) {
    const std::string argument = fmt::format("${0}\r\n{1:<{0}}\r\n", block - string_header, "");
    hoarder_.emplace(server_).write(fmt::format("*{}\r\n", blocks + 1));
    for (std::int64_t sent = 0; sent < blocks; ++sent) hoarder_->write(argument);
    hoarder_->await_delivery();
  }
  client_->call({"PING"});
}

void Replay::apply(const sim::Fork& fork, Instant at) {
  server_.hold_children();
  client_->connection().try_call({"BGSAVE"});  // Refused while an earlier child lives, which then lives on.
  schedule(at + fork.lasts, [this](Instant /*at*/) {
    client_->call({"PING"});
    server_.end_child();
  });
}

void Replay::apply(const sim::Restart& restart, Instant at) {
  carried_ = Observation{}.plus(observe());
  if (server_.end_child()) {
    server_.advance_to(at + 1s);  // A tick must see the child gone before SAVE is allowed.
    client_->call({"PING"});
  }
  const std::filesystem::path& folder = server_.folder();
  for (const char* saved : {"dump.rdb", "appendonly.aof", "appendonlydir"}) remove_all(folder / saved);
  Directives settings = directives_of(setup_);
  const Duration cpu_before_saving = server_.cpu_time();
  server_.freeze(true);
  if (restart.from == sim::Persistence::rdb) client_->call({"SAVE"});
  if (restart.from == sim::Persistence::aof) {
    // An AOF may be nothing but a dump. Under this policy that holds no recency, as logged commands do not.
    client_->call({"CONFIG", "SET", "maxmemory-policy", "noeviction"});
    client_->call({"SAVE"});
    rename(folder / "dump.rdb", folder / "appendonly.aof");
    settings.emplace_back("appendonly", "yes");
  }

  const Duration cpu_before_loading = server_.cpu_time();
  carried_.cpu -= cpu_before_loading - cpu_before_saving;
  hoarder_.reset();
  server_.restart(at + restart.downtime, settings);
  up_at_ = at + restart.downtime + (server_.cpu_time() - cpu_before_loading);
  client_.emplace(server_, stand_ins_);
  if (restart.from == sim::Persistence::aof) client_->call({"CONFIG", "SET", "appendonly", "no"});
}

void Replay::scan(const sim::ScanSweep& sweep, Instant at, int database, const std::string& cursor) {
  client_->select(database);
  const std::string next =
      client_->call({"SCAN", cursor, "COUNT", std::to_string(sweep.keys_per_call)}).elements[0].text;
  if (next == "0") {
    const workloads::InfoReply info = client_->connection().info();
    do ++database;
    while (database < sim::max_databases && info.text(fmt::format("db{}", database)).empty());
    if (database == sim::max_databases && !sweep.repeats) return;
    database %= sim::max_databases;
  }
  schedule(std::max(at, server_.now()) + sweep.pause, [=, this](Instant then) { scan(sweep, then, database, next); });
}

}  // namespace evictsim::live
