sluice_library(http sluice_net Boost::url ${CMAKE_DL_LIBS})
target_include_directories(sluice_http SYSTEM PRIVATE ${libcurl_INCLUDE_DIRS})
