// A million cache-aside reads of 100,000 keys, on a Valkey 9.1 with 8 MB.
#include <iostream>
#include <random>
#include <sim/simulation.hpp>
#include <vector>

int main() {
  using namespace evictsim;

  sim::Setup setup{.version = sim::find_version("valkey-9.1")};
  sim::apply_setting(setup.config, *setup.version, "maxmemory", "8mb");
  sim::apply_setting(setup.config, *setup.version, "maxmemory-policy", "allkeys-lru");
  sim::Simulation server{setup};

  std::mt19937_64 random{1};
  Instant now = time_zero;
  const sim::Request read{.value = {.value_bytes = 200}, .key_bytes = 20, .fill = true};
  std::vector<sim::Request> batch(1000, read);
  while (now < time_zero + 100s) {
    for (sim::Request& request : batch) {
      request.at = now += 100us;
      request.key = sim::KeyId{random() % 100'000};
    }
    server.serve(batch);
  }

  const sim::Summary totals = server.finish(now).totals;
  std::cout << totals.gauges.keys << " keys fit, for a hit rate of " << totals.counters.hit_rate() << '\n';
}
