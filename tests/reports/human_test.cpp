#include "scenarios/human.hpp"

#include <doctest/doctest.h>

namespace evictsim::scenarios {

TEST_CASE("sizes are in the binary units of redis.conf") {
  CHECK(human(Bytes{0}) == "0 B");
  CHECK(human(Bytes{4096}) == "4 KB");
  CHECK(human(mebibytes(1536)) == "1.5 GB");
  CHECK(human(mebibytes(1) - Bytes{1}) == "1 MB");
  CHECK(human_change(mebibytes(-100)) == "-100 MB");
}

TEST_CASE("durations take the two largest units, and rounding carries") {
  CHECK(human(250ns) == "250 ns");
  CHECK(human(1500us) == "1.5 ms");
  CHECK(human(59'990ms) == "1m");
  CHECK(human(90s) == "1m 30s");
  CHECK(human(7199s) == "2h");
  CHECK(human(36h) == "1d 12h");
  CHECK(human({2500, Unit::milliseconds}) == "2.5 s");
}

TEST_CASE("counts are exact below ten million") {
  CHECK(human(999) == "999");
  CHECK(human(1'234'567) == "1,234,567");
  CHECK(human(12'345'678) == "12.3M");
  CHECK(human(999'999'999) == "1B");
  CHECK(human(per_second(0.25)) == "0.25/s");
}

TEST_CASE("a share is never rounded to none or all") {
  CHECK(human(share(0.95123)) == "95.12%");
  CHECK(human(share(0.99999)) == "99.999%");
  CHECK(human(share(0.000002)) == "0.0002%");
  CHECK(human(share(1, 1)) == "100%");
  CHECK(human(share(0, 0)) == "-");
  CHECK(human_change(points(0.012)) == "+1.20 points");
}

}  // namespace evictsim::scenarios
