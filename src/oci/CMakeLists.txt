sluice_library(oci sluice_auth sluice_broker sluice_http sluice_schema Boost::json Boost::url)
