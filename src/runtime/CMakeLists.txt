sluice_library(runtime sluice_base Boost::headers)
