sluice_library(async sluice_base absl::any_invocable Boost::headers Threads::Threads)
