sluice_library(sqs sluice_auth sluice_broker sluice_http sluice_schema Boost::json Boost::url PkgConfig::xxhash)
