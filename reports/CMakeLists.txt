evictsim_library(reports)
target_link_libraries(evictsim_reports PUBLIC evictsim::scenarios $<TARGET_NAME_IF_EXISTS:evictsim_live> PRIVATE fmt::fmt)
