#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workloads/server_files/server_facts.hpp"

namespace evictsim::workloads {

struct ManagedNode {
  std::string name;
  Bytes memory;  ///< Before the service's reserve.
};

/// The defaults of a managed service, from workloads/server_files/presets/.
struct Preset {
  std::string name;
  std::string service;
  std::string source;
  double reserved_share = 0;       ///< Of a node's memory, kept out of maxmemory.
  std::vector<ManagedNode> nodes;  ///< Smallest first; empty where the source lists none.
  ServerFacts facts;

  [[nodiscard]] Bytes maxmemory_of(Bytes node_memory) const;
};

[[nodiscard]] const std::vector<Preset>& presets();

/// `elasticache`, or with a node that sets maxmemory: `elasticache:r6g.large`, `azure-cache:6gb`. Throws InputError.
[[nodiscard]] Preset find_preset(std::string_view spelling);

}  // namespace evictsim::workloads
