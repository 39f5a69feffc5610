#include <doctest/doctest.h>

#include "tests/support/program.hpp"

namespace evictsim::testing {

TEST_CASE("colour appears only on a terminal, and not under NO_COLOR") {
  const auto has_escapes = [](const std::string& command_line) {
    const Finished finished = shell("unset NO_COLOR; export TERM=xterm; " + command_line);
    REQUIRE(finished.out.contains("Hit rate"));
    return (finished.out + finished.err).contains('\x1b');
  };
  const std::string run = "evictsim run --keys 100 --duration 2s";
  CHECK_FALSE(has_escapes(run));
  CHECK(has_escapes("script -qec '" + run + "' /dev/null"));
  CHECK_FALSE(has_escapes("NO_COLOR=1 script -qec '" + run + "' /dev/null"));
}

}  // namespace evictsim::testing
