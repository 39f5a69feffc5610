#include "live/validate.hpp"

#include <fmt/format.h>

#include "live/replay.hpp"
#include "scenarios/costs.hpp"
#include "scenarios/job_size.hpp"
#include "sim/simulation.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::live {
namespace {

using scenarios::human;
using scenarios::Scenario;

constexpr std::int64_t usual_rows = 20;

/// Half the machine leaves room for fragmentation, for the model, and for whatever else is running.
void check_memory(const Scenario& scenario, Bytes needed) {
  if (const Bytes room = scenarios::machine_memory() / 2; needed > room)
    throw workloads::InputError{
        scenario.name, fmt::format("too big to validate here: the real server would hold about {}, and may use "
                                   "{}, half of this machine; scale the keys, rates and maxmemory down together",
                                   human(needed), human(room))};
}

void check_size(const Scenario& scenario) {
  constexpr Duration time_per_request = 4us;
  constexpr Duration time_per_tick = 20us;
  constexpr Duration longest_replay = 2h;
  const scenarios::JobSize size = scenarios::synthetic_size(scenario);
  const auto check_time = [&](double requests, Duration span) {
    const double ticks = to_seconds(span) * static_cast<double>(scenarios::config_of(scenario).hz);
    const double seconds = requests * to_seconds(time_per_request) + ticks * to_seconds(time_per_tick);
    if (seconds > to_seconds(longest_replay))
      throw workloads::InputError{scenario.name,
                                  fmt::format("too big to validate: a real server would need about {} for {} requests "
                                              "over {}; choose a shorter --duration",
                                              human({seconds, scenarios::Unit::seconds}),
                                              human({requests, scenarios::Unit::count}), human(span))};
  };
  check_memory(scenario, {std::llround(std::min(size.resident_bytes, 1e18))});
  for (const scenarios::Event& event : scenario.events)
    if (const auto* buffers = std::get_if<sim::ClientBuffers>(&event.action)) check_memory(scenario, buffers->held);
  check_time(size.requests, scenario.end().value_or(time_zero) - time_zero);
  if (!scenario.is_recorded() || !scenario.can_be_reread()) return;
  // Only running a recording tells its size, and the model takes a small part of the real server's time.
  const scenarios::Result trial = scenarios::run(scenario);
  check_memory(scenario, trial.outcome.totals.peaks.used_memory);
  check_time(static_cast<double>(trial.requests), trial.duration);
}

/// Leaves out what describes a production server and not the throw-away one.
void strip_deployment(Scenario& scenario, std::vector<std::string>& notes) {
  if (std::exchange(scenario.sample, std::nullopt).value_or(1) < 1)
    notes.emplace_back("Every key was played, not a sample, as a real server cannot be scaled.");
  if (std::exchange(scenario.clients, 1) > 1)
    notes.emplace_back("One client was played in place of the scenario's many.");
  if (std::exchange(scenario.startup_memory, std::nullopt))
    notes.emplace_back("The version's own start-up memory was simulated, not the scenario's.");
  if (!std::exchange(scenario.alternatives, {}).empty())
    notes.emplace_back("Only the first of the scenario's fitted workloads was played.");
}

void adopt(const Identity& server, Insistence insists, Scenario& scenario, std::vector<std::string>& notes) {
  const auto reconcile = [&](auto& simulated, std::string& origin, auto real, bool insisted, auto name_of) {
    if (simulated != real && !origin.empty())
      notes.push_back(fmt::format("The binary is {}, not the {} that {} names; {} was simulated.", name_of(real),
                                  name_of(simulated), origin, name_of(insisted ? simulated : real)));
    if (insisted) return;
    simulated = real;
    origin = "the binary";
  };
  reconcile(scenario.version, scenario.server_origin, server.version, insists.version,
            [](const sim::Version* version) { return version->name; });
  reconcile(scenario.allocator, scenario.allocator_origin, server.allocator, insists.allocator,
            [](sim::Allocator allocator) { return name_of(allocator); });
  notes.append_range(server.notes);
}

sim::Setup reseeded(sim::Setup setup) {
  ++setup.seed;
  return setup;
}

/// The real server and two runs of the model, fed the same requests and read at the same times.
class Trial {
 public:
  Trial(const Scenario& scenario, const Identity& server, const sim::Setup& setup,
        std::span<const sim::StoredKey> snapshot)
      : scenario_{scenario},
        models_{sim::Simulation{setup}, sim::Simulation{reseeded(setup)}},
        start_{time_zero + setup.warmup},
        next_reading_{start_} {
    for (sim::Simulation& model : models_) model.load(snapshot);
    check_memory(scenario, models_[0].read(time_zero).gauges.used_memory());
    real_.emplace(server.binary, setup, snapshot);
    if (const auto end = scenario.end()) interval_ = std::max<Duration>((*end - start_) / usual_rows, 1ms);
    interval_ = scenario.interval.value_or(interval_);
  }

  void serve(std::span<const sim::Request> batch) {
    while (!batch.empty()) {
      read_until(batch.front().at);
      const auto due = std::ranges::partition_point(batch, [&](const auto& next) { return next.at < next_reading_; });
      const std::span part{batch.begin(), due};
      for (sim::Simulation& model : models_) model.serve(part);
      watch_memory(part);
      real_->serve(part);
      batch = {due, batch.end()};
      last_request_ = part.back().at;
    }
  }

  void finish(Validation& validation) {
    const Instant end = scenario_.end().value_or(last_request_ + 1ms);
    if (end <= start_) throw workloads::InputError{"warmup", "it leaves nothing of the trace to compare"};
    read_until(std::max(start_, end - interval_ / 2));
    read_at(end);
    for (std::vector<Observation>& rows : series_) {
      const Observation first = rows.front();
      rows.erase(rows.begin());
      for (Observation& row : rows) row = row.since(first);
    }
    validation.checks = compare(series_[0], series_[1]);
    validation.chance = compare(series_[1], series_[2]);
    validation.real = {std::move(series_[0]), real_->server().take_longest_stall()};
    validation.predicted = {std::move(series_[1]), models_[0].finish(end).highlights.worst_stall.length};
  }

 private:
  /// A pipe, or a queue that never stops growing, shows its size only as it is played. The model is a batch ahead.
  void watch_memory(std::span<const sim::Request> served) {
    constexpr std::int64_t headers = 100;
    for (const sim::Request& request : served)
      unwatched_.count += request.key_bytes + (headers + request.value.value_bytes) * request.value.elements;
    if (unwatched_ < mebibytes(256)) return;
    unwatched_ = {};
    check_memory(scenario_, models_[0].read(served.back().at).gauges.used_memory());
  }

  void read_until(Instant time) {
    for (; next_reading_ <= time; next_reading_ += interval_) {
      read_at(next_reading_);
      if (series_[0].size() == 1) real_->server().take_longest_stall();
      // A trace's length is not known beforehand, so its rows thin out as it goes on.
      if (scenario_.interval || series_[0].size() <= 2 * usual_rows) continue;
      for (std::vector<Observation>& rows : series_)
        std::erase_if(rows, [&](const Observation& row) { return (row.time - start_) / interval_ % 2 == 1; });
      interval_ *= 2;
    }
  }

  void read_at(Instant time) {
    for (std::size_t run = 0; run < models_.size(); ++run)
      series_[run + 1].push_back(Observation::of(models_[run].read(time)));
    series_[0].push_back(real_->read(time));
  }

  const Scenario& scenario_;
  std::array<sim::Simulation, 2> models_;
  std::optional<Replay> real_;
  std::array<std::vector<Observation>, 3> series_;  ///< The real one first.
  Instant start_;
  Instant next_reading_;
  Instant last_request_;
  Duration interval_ = 125ms;
  Bytes unwatched_;  ///< The most that was written since memory was last checked.
};

}  // namespace

Validation validate(Scenario scenario, const std::filesystem::path& binary, Insistence insists,
                    const scenarios::Progress& progress) {
  Validation validation{.notes = scenario.notes};
  strip_deployment(scenario, validation.notes);
  check_replayable(scenarios::make_setup(scenario));
  check_size(scenario);
  validation.server = identify(binary);
  adopt(validation.server, insists, scenario, validation.notes);

  sim::Setup setup = scenarios::make_setup(scenario);
  const auto source = scenarios::open_requests(scenario);
  setup.unix_time_at_zero = source->unix_time_at_zero();
  std::vector<sim::StoredKey> snapshot;
  for (auto keys = source->next_stored_keys(); !keys.empty(); keys = source->next_stored_keys())
    snapshot.append_range(keys);

  Trial trial{scenario, validation.server, setup, snapshot};
  snapshot = {};
  for (auto batch = source->next_batch(); !batch.empty(); batch = source->next_batch()) {
    trial.serve(batch);
    validation.requests += std::ssize(batch);
    if (progress) progress(source->progress());
  }
  trial.finish(validation);

  for (std::string& note : source->notes()) validation.notes.push_back(std::move(note));
  if (!scenario.costs) validation.notes.push_back(scenarios::default_costs_note(*scenario.version));
  validation.scenario = std::move(scenario);
  return validation;
}

}  // namespace evictsim::live
