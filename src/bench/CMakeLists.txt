sluice_library(bench sluice_auth Boost::json Boost::url CLI11::CLI11 PkgConfig::hiredis)
