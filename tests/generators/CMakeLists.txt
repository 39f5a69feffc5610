evictsim_tests(generators unit evictsim::workloads)
