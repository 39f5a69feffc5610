#include "live/calibrate.hpp"

#include <doctest/doctest.h>

#include "live/experiments.hpp"
#include "tests/fidelity/servers.hpp"

namespace evictsim::testing {

TEST_CASE("calibration times every experiment, and writes a table that reads back") {
  const scenarios::CostFile file = live::calibrate(live::identify(debian_server().binary), {}, 1ms);
  CHECK(file.server == "redis-7.0");
  CHECK(file.residuals.size() == live::experiment_recipes().size());
  for (const scenarios::Residual& residual : file.residuals) {
    CAPTURE(residual.experiment);
    CHECK(residual.measured > 0s);
    CHECK(residual.fitted > 0s);
  }
  CHECK(scenarios::parse_costs(scenarios::costs_text(file), "written").costs == file.costs);
}

}  // namespace evictsim::testing
