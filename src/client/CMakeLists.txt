sluice_library(client sluice_auth sluice_http sluice_sqs Boost::json Boost::url CLI11::CLI11 OpenSSL::SSL)

# Beast's client and CLI11 are slow to compile, so one file reads each.
set_source_files_properties(commands.cpp connection.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
