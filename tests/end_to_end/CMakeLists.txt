find_package(nlohmann_json REQUIRED)

evictsim_tests(end_to_end end_to_end evictsim::reports nlohmann_json::nlohmann_json)
add_dependencies(end_to_end_tests evictsim)
