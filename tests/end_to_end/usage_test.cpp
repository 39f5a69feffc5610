#include <doctest/doctest.h>

#include "tests/support/program.hpp"

namespace evictsim::testing {

TEST_CASE("with no arguments the program says where to start") {
  const Finished finished = shell("evictsim");
  CHECK(finished.status == 0);
  CHECK(finished.out.find("evictsim run zipf") != std::string::npos);
}

}  // namespace evictsim::testing
