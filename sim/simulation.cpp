#include "sim/simulation.hpp"

#include "sim/recorder.hpp"

namespace evictsim::sim {

Simulation::Simulation(Setup setup) : recorder_{std::make_unique<Recorder>(std::move(setup))} {}
Simulation::Simulation(Simulation&& other) noexcept = default;
Simulation& Simulation::operator=(Simulation&& other) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::load(std::span<const StoredKey> keys) { recorder_->cluster().load(keys); }

void Simulation::serve(std::span<const Request> batch, std::span<const std::uint32_t> next_uses) {
  recorder_->serve(batch, next_uses);
}

Reading Simulation::read(Instant time) { return recorder_->read(time); }

Outcome Simulation::so_far() const { return recorder_->so_far(); }

std::optional<KeyState> Simulation::inspect(KeyId key, std::uint8_t database) const {
  recorder_->cluster().deliver_all();
  for (Server& node : recorder_->cluster().nodes()) {
    const Store& store = node.store();
    if (database >= store.keyspace.databases().size()) continue;
    const Database& keys = store.keyspace.databases()[database];
    if (const Entry* entry = keys.keys.slots().find(store.hash_of(key))) return store.state_of(keys, *entry);
  }
  return std::nullopt;
}

Outcome Simulation::finish(Instant end) { return recorder_->finish(end); }

}  // namespace evictsim::sim
