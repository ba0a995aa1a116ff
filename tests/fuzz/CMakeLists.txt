# Each file in targets/ makes one libFuzzer program. Other presets only compile those on request, for the linter's sake.
# fuzz_replay has all the targets, and runs a corpus without libFuzzer.
function(sluice_fuzz_program name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(fuzz_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests/unit)
  target_link_libraries(fuzz_${name} PRIVATE sluice_server)
  sluice_reuse_headers(fuzz_${name})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS targets/*.cpp)
sluice_fuzz_program(replay replay.cpp ${sources})

add_custom_target(fuzz_targets)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  sluice_fuzz_program(${name} libfuzzer.cpp ${source})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzz_targets fuzz_${name})
endforeach()
