find_package(nlohmann_json REQUIRED)

evictsim_tests(reports unit evictsim::reports nlohmann_json::nlohmann_json)
