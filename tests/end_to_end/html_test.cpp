#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdint>
#include <nlohmann/json.hpp>

#include "reports/documents/calibrate.hpp"
#include "reports/writers/writers.hpp"
#include "tests/support/program.hpp"

namespace evictsim::testing {
namespace {

constexpr std::string_view hostile_name = "</script><img src=x onerror=alert(1)>";

/// Runs after the report's own scripts, and logs what a reader would see.
constexpr std::string_view page_probe = R"(<script>
addEventListener("load", () => console.log("probe" + JSON.stringify({
  charts: [...document.querySelectorAll("canvas")].map((canvas) => {
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
    let coloured = 0;
    for (let at = 0; at < pixels.length; at += 4) coloured += pixels[at + 3] > 99 && Math.abs(pixels[at] - pixels[at + 2]) > 60;
    return coloured;
  }),
  requests: performance.getEntriesByType("resource").length,
  images: document.images.length,
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  text: document.body.innerText,
}) + "probe"));
</script>)";

bool has_chromium() {
  static const bool found = shell("command -v chromium").status == 0;
  if (!found) fmt::print("SKIPPED: the HTML report in a browser, as chromium is not installed\n");
  return found;
}

enum class Charts : std::uint8_t { some, none };

/// What the page shows in a narrow window, having checked what every report must do.
std::string page_in_browser(const ScratchFolder& folder, const std::string& page, Charts charts) {
  folder.write("report.html", page + std::string{page_probe});
  const std::string log =
      shell(folder,
            "HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
            "--host-resolver-rules='MAP * ~NOTFOUND' --enable-logging=stderr --window-size=500,900 "
            "--dump-dom report.html >/dev/null")
          .err;
  CAPTURE(log);
  const std::size_t start = log.find("probe{");
  REQUIRE(start != std::string::npos);
  CHECK_MESSAGE(log.find(":CONSOLE") == log.rfind(":CONSOLE"), "the probe's must be the only console message");
  const auto seen = nlohmann::json::parse(log.substr(start + 5, log.find("}probe") - start - 4));
  CHECK(seen["charts"].empty() == (charts == Charts::none));
  for (const auto& coloured_pixels : seen["charts"]) CHECK(coloured_pixels.get<int>() > 50);
  CHECK(seen["requests"] == 0);
  CHECK(seen["images"] == 0);
  CHECK(seen["overflow"] == 0);
  return seen["text"];
}

std::string text_in_browser(const ScratchFolder& folder, std::string_view command, Charts charts = Charts::some) {
  CAPTURE(command);
  const Finished report = shell(folder, fmt::format("{} --format html", command));
  REQUIRE_MESSAGE(report.status == 0, report.err);
  return page_in_browser(folder, report.out, charts);
}

}  // namespace

TEST_CASE("a report draws its charts offline, and a hostile name stays text" * doctest::skip(!has_chromium())) {
  const ScratchFolder folder;
  folder.write("shop.json",
               fmt::format(R"({{"settings": {{"maxmemory": "4mb", "maxmemory-policy": "allkeys-lru"}}, "duration": "1m",
    "families": [{{"name": "{0}", "keys": 50000, "popularity": {{"zipf": 0.9}}, "rate": 2000, "ttl": "20s", "protect": true}},
                 {{"name": "other", "keys": 50000, "rate": 500}}],
    "events": [{{"at": "30s", "load": {{"family": "{0}", "keys": 100}}}}]}})",
                           hostile_name));
  CHECK(text_in_browser(folder, "evictsim run shop.json").contains(hostile_name));
}

TEST_CASE("each study's report draws its charts" * doctest::skip(!has_chromium())) {
  const ScratchFolder folder;
  for (const std::string_view study : {"compare", "size --require 'hit_rate>=0.6'", "tune"}) {
    const std::string_view workload =
        "--keys 20000 --zipf 0.9 --duration 30s --maxmemory 2mb --maxmemory-policy allkeys-lru";
    CHECK(text_in_browser(folder, fmt::format("evictsim {} {}", study, workload)).contains("To reproduce"));
  }
}

TEST_CASE("the report of a trace draws its charts" * doctest::skip(!has_chromium())) {
  const ScratchFolder folder;
  const std::string text =
      text_in_browser(folder, "evictsim inspect '" EVICTSIM_SOURCE_FOLDER "/docs/samples/pages.csv.zst'");
  CHECK(text.contains("pages.csv.zst"));
}

TEST_CASE("the list of examples and the report of a calibration show their tables" * doctest::skip(!has_chromium())) {
  const ScratchFolder folder;
  CHECK(text_in_browser(folder, "evictsim examples", Charts::none).contains("mass-expiry"));

  // The command takes half a minute, so this reports a table that it once wrote.
  const std::string stored = shell(folder, "cat '" EVICTSIM_SOURCE_FOLDER "/scenarios/costs/redis-7.2.json'").out;
  const reports::Document calibration =
      reports::calibrate_document(scenarios::parse_costs(stored, "stored"), "Redis 7.2", "costs.json");
  CHECK(page_in_browser(folder, write_html(calibration, {}), Charts::none).contains("Residual"));
}

TEST_CASE("the reports of a dump, a fit and a validation draw their charts" * doctest::skip(!has_chromium())) {
  const ScratchFolder folder;
  REQUIRE(shell(folder, "cp '" EVICTSIM_SOURCE_FOLDER "'/docs/samples/* . && "
                        "ln -s $(command -v redis-check-rdb) redis-server")
              .status == 0);
  for (const std::string_view command :
       {"inspect dump.rdb", "fit --info info-1.txt --info info-2.txt --snapshot dump.rdb -o fitted.json",
        "validate --binary ./redis-server --keys 2000 --rate 1000 --duration 20s"})
    CHECK(text_in_browser(folder, fmt::format("evictsim {}", command)).contains("To reproduce"));
}

}  // namespace evictsim::testing
