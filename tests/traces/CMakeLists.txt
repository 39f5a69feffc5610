find_package(TBB REQUIRED)

evictsim_tests(traces unit evictsim::workloads TBB::tbb)
