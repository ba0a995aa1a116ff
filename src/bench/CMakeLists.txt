sluice_library(bench sluice_base Boost::json Boost::url CLI11::CLI11 PkgConfig::hiredis)
