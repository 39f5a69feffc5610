evictsim_library(sim)
target_link_libraries(evictsim_sim PUBLIC Boost::headers PRIVATE fmt::fmt)
