evictsim_tests(server_files unit evictsim::workloads)
