#include "live/calibrate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <ranges>
#include <thread>

#include "live/experiments.hpp"
#include "live/replay.hpp"
#include "scenarios/least_squares.hpp"
#include "sim/simulation.hpp"

namespace evictsim::live {
namespace {

constexpr int most_rounds = 7;

std::string describe_hardware() {
  std::ifstream cpuinfo{"/proc/cpuinfo"};
  std::string model = "an unnamed processor";
  bool is_virtual = false;
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    if (line.starts_with("model name")) model = line.substr(line.find(':') + 2);
    is_virtual = is_virtual || line.contains(" hypervisor");
  }
  return fmt::format("{}, {} {}cores", model, std::thread::hardware_concurrency(), is_virtual ? "virtual " : "");
}

Experiment prepared(const ExperimentRecipe& recipe, const Identity& server) {
  Experiment experiment{.setup = {.version = server.version,
                                  .allocator = server.allocator,
                                  .costs = scenarios::default_costs(*server.version)}};
  recipe.prepare(experiment);
  return experiment;
}

/// Plays the experiment on a real server or the model, and returns the `difference` of its two readings.
auto measured_part(const Experiment& experiment, auto& server, auto difference) {
  const auto first = std::ranges::lower_bound(experiment.requests, experiment.start, {}, &sim::Request::at);
  server.serve({experiment.requests.begin(), first});
  const auto start = server.read(experiment.start);
  server.serve({first, experiment.requests.end()});
  return difference(server.read(experiment.end), start);
}

Duration measure(const Experiment& experiment, const Identity& server) {
  Replay replay{server.binary, experiment.setup, experiment.keys};
  return measured_part(experiment, replay,
                       [](const Observation& end, const Observation& start) { return end.cpu - start.cpu; });
}

sim::WorkCounts count_work(const Experiment& experiment) {
  sim::Simulation simulation{experiment.setup};
  simulation.load(experiment.keys);
  return measured_part(experiment, simulation, [](sim::Reading end, const sim::Reading& start) {
    end.server.add(start.server, -1);
    return end.server.work;
  });
}

Duration median_of(std::vector<Duration> times) {
  std::ranges::sort(times);
  return std::midpoint(times[times.size() / 2].count(), times[(times.size() - 1) / 2].count()) * 1ns;
}

/// Each row is divided by its time, so that a short experiment's relative error weighs as much as a long one's.
sim::CostTable fit_costs(const std::vector<sim::WorkCounts>& work, const std::vector<scenarios::Residual>& measured) {
  std::vector<std::vector<double>> rows(work.size());
  for (const auto& [row, counts, residual] : std::views::zip(rows, work, measured))
    for (const std::int64_t units : counts) row.push_back(static_cast<double>(units) / to_seconds(residual.measured));
  sim::CostTable costs{};
  std::ranges::transform(scenarios::non_negative_least_squares(rows, std::vector(rows.size(), 1.0)), costs.begin(),
                         from_seconds);
  return costs;
}

}  // namespace

scenarios::CostFile calibrate(const Identity& server, const scenarios::Progress& progress, Duration patience) {
  const std::vector<ExperimentRecipe> recipes = experiment_recipes();
  std::vector<std::vector<Duration>> times(recipes.size());
  const auto start = std::chrono::steady_clock::now();
  const auto share_of_time = [&] {
    return to_seconds(std::chrono::steady_clock::now() - start) / to_seconds(patience);
  };
  const auto has_time_for = [&](int round) { return round == 0 || share_of_time() / round * (round + 1) <= 1; };
  for (int round = 0; round < most_rounds && has_time_for(round); ++round)
    for (std::size_t index = 0; index < recipes.size(); ++index) {
      times[index].push_back(measure(prepared(recipes[index], server), server));
      if (progress) progress(std::clamp(share_of_time(), double(round) / most_rounds, 1.0));
    }

  scenarios::CostFile file{.server = std::string{server.version->name}, .hardware = describe_hardware()};
  std::vector<sim::WorkCounts> work;
  for (std::size_t index = 0; index < recipes.size(); ++index) {
    work.push_back(count_work(prepared(recipes[index], server)));
    file.residuals.push_back({.experiment = std::string{recipes[index].name}, .measured = median_of(times[index])});
  }
  file.costs = fit_costs(work, file.residuals);
  for (const auto& [residual, counts] : std::views::zip(file.residuals, work))
    residual.fitted = std::inner_product(counts.begin(), counts.end(), file.costs.begin(), 0ns);
  return file;
}

}  // namespace evictsim::live
