sluice_library(auth sluice_broker sluice_http Boost::json Boost::url)
