find_package(nlohmann_json REQUIRED)
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3 or 4, for the HTML report")
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)

evictsim_library(reports)
evictsim_embed(evictsim_reports evictsim::reports::asset_files assets/* ${CHART_JS})
target_include_directories(evictsim_reports SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})
target_link_libraries(evictsim_reports PUBLIC evictsim::live PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
