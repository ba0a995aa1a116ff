cmake_minimum_required(VERSION 3.25)
project(sluice VERSION 0.1.0 LANGUAGES CXX)

option(SLUICE_TESTS "Build the C++ tests" ON)
set(SLUICE_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined")

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(console)

# One target per folder, each listed after everything it may link to.
foreach(folder base schema engine store broker backup runtime http postgres cluster auth sqs oci stomp admin metrics client bench cli)
  add_subdirectory(src/${folder})
endforeach()

add_subdirectory(bench/native)
add_subdirectory(packaging)

if(SLUICE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
