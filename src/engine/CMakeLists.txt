sluice_library(engine sluice_schema absl::btree)
