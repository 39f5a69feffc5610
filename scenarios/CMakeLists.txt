find_package(Eigen3 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)

evictsim_library(scenarios)
target_link_libraries(evictsim_scenarios PUBLIC evictsim::workloads
  PRIVATE fmt::fmt Eigen3::Eigen nlohmann_json::nlohmann_json TBB::tbb)
# The matrices are tiny, and Eigen's vector code takes a third of its time to compile.
target_compile_definitions(evictsim_scenarios PRIVATE EIGEN_DONT_VECTORIZE)
evictsim_embed(evictsim_scenarios evictsim::scenarios::measured_cost_files costs/*.json)
evictsim_embed(evictsim_scenarios evictsim::scenarios::library_files library/*.json)
