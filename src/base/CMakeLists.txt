sluice_library(base absl::strings absl::time Boost::json fmt::fmt)
