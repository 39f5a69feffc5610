#include "workloads/generators/synthetic.hpp"

#include <algorithm>
#include <deque>

#include "workloads/generators/arrivals.hpp"
#include "workloads/generators/request_maker.hpp"
#include "workloads/generators/window_sorter.hpp"

namespace evictsim::workloads {
namespace {

class Generator final : public RequestSource {
 public:
  explicit Generator(SyntheticWorkload workload)
      : workload_{std::move(workload)}, owners_{owner_names(workload_.families)} {
    std::vector<Load> loads;
    for (std::size_t index = 0; index < workload_.families.size(); ++index) {
      const Family& family = workload_.families[index];
      if (family.preload) loads.push_back({.family = index, .keys = family.keys});
      if (family.rate > 0) add_traffic(family, index);
    }
    const std::size_t preloads = loads.size();
    loads.append_range(workload_.loads);
    for (std::size_t index = 0; index < loads.size(); ++index) add_load(loads[index], index < preloads);
    std::ranges::stable_sort(instant_loads_, {}, &InstantLoad::at);
  }

  std::span<const sim::Request> next_batch() override {
    requests_.clear();
    while (now_ < workload_.end) {
      if (!instant_loads_.empty() && instant_loads_.front().at <= now_) return next_loaded();
      if (const auto batch = next_window(); !batch.empty()) return batch;
    }
    return {};
  }

  [[nodiscard]] std::vector<std::string> family_names() const override { return owners_; }

  [[nodiscard]] std::optional<double> progress() const override { return to_seconds(now_) / to_seconds(workload_.end); }

 private:
  struct Traffic {
    ArrivalClock clock;
    RequestMaker maker;
  };

  struct InstantLoad {
    Instant at;
    std::int64_t keys_left = 0;
    RequestMaker maker;
  };

  [[nodiscard]] RequestMaker maker_for(const Family& family, std::size_t index) const {
    const auto owner = owner_number(workload_.families[index], owners_);
    return {family, owner, workload_.sampling, workload_.seed, workload_.needs_slots};
  }

  void add_traffic(const Family& family, std::size_t index) {
    const std::uint64_t seed = sim::seed_for(workload_.seed, "arrivals " + family.name);
    traffic_.push_back({.clock = {family, workload_.sampling, seed}, .maker = maker_for(family, index)});
  }

  /// A load is traffic of its own: a sequential run of SETs that is otherwise like its family.
  void add_load(const Load& load, bool is_preload) {
    Family& writer = load_writers_.emplace_back(workload_.families[load.family]);
    const bool makes_new_keys = !is_preload && std::holds_alternative<Unique>(writer.popularity);
    writer.same_keys_as = writer.owner();
    writer.name += " load " + std::to_string(load_writers_.size());
    if (makes_new_keys) writer.same_keys_as.clear();
    writer.keys = load.keys;
    writer.popularity = Sequential{};
    writer.mix = {{.operation = "set"}};
    if (load.rate == 0) {
      const std::int64_t keys = (load.keys + workload_.sampling - 1) / workload_.sampling;
      if (keys > 0)
        instant_loads_.push_back({.at = load.at, .keys_left = keys, .maker = maker_for(writer, load.family)});
      return;
    }
    writer.rate = load.rate;
    writer.arrivals = Arrivals::even;
    writer.start = load.at;
    writer.end =
        load.at + from_seconds(std::min(static_cast<double>(load.keys) / load.rate, to_seconds(workload_.end)));
    writer.bursts.clear();
    writer.daily.reset();
    add_traffic(writer, load.family);
  }

  std::span<const sim::Request> next_loaded() {
    InstantLoad& load = instant_loads_.front();
    sim::Request pattern = load.maker.pattern();
    pattern.at = now_;
    pattern.untimed = true;
    requests_.assign(std::min<std::size_t>(batch_size, load.keys_left), pattern);
    load.maker.complete(requests_);
    load.keys_left -= std::ssize(requests_);
    if (load.keys_left == 0) instant_loads_.pop_front();
    return requests_;
  }

  /// The requests of a stretch in which no rate changes, long enough to repay a visit to every family.
  std::span<const sim::Request> next_window() {
    constexpr std::size_t requests_per_visit = 32;
    const Instant start = now_;
    now_ = instant_loads_.empty() ? workload_.end : std::min(workload_.end, instant_loads_.front().at);
    double total_rate = 0;
    for (const Traffic& traffic : traffic_) {
      total_rate += traffic.clock.rate().per_second;
      now_ = std::min(now_, traffic.clock.rate().until);
    }
    const auto wanted = static_cast<double>(std::max(batch_size, requests_per_visit * traffic_.size()));
    if (wanted < total_rate * to_seconds(now_ - start)) now_ = start + from_seconds(wanted / total_rate);

    int contributors = 0;
    for (Traffic& traffic : traffic_) {
      const std::size_t before = requests_.size();
      traffic.clock.advance(now_, traffic.maker.pattern(), requests_);
      if (requests_.size() == before) continue;
      traffic.maker.complete(std::span{requests_}.subspan(before));
      ++contributors;
    }
    return contributors > 1 ? sorter_.sorted(requests_, start, now_) : requests_;
  }

  SyntheticWorkload workload_;
  std::vector<std::string> owners_;
  std::deque<Family> load_writers_;
  std::vector<Traffic> traffic_;
  std::deque<InstantLoad> instant_loads_;
  Instant now_;
  std::vector<sim::Request> requests_;
  WindowSorter sorter_;
};

}  // namespace

std::unique_ptr<RequestSource> generate(SyntheticWorkload workload) {
  return std::make_unique<Generator>(std::move(workload));
}

}  // namespace evictsim::workloads
