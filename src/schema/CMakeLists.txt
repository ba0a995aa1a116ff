file(GLOB_RECURSE schemas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src *.proto)
set(generated_root ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_root})

sluice_library(schema sluice_base protobuf::libprotobuf-lite)
target_include_directories(sluice_schema SYSTEM PUBLIC ${generated_root})
foreach(schema ${schemas})
  string(REPLACE .proto .pb stem ${generated_root}/${schema})
  add_custom_command(
    OUTPUT ${stem}.cc ${stem}.h
    COMMAND protobuf::protoc --cpp_out=lite:${generated_root} -I ${PROJECT_SOURCE_DIR}/src ${schema}
    DEPENDS ${PROJECT_SOURCE_DIR}/src/${schema})
  target_sources(sluice_schema PRIVATE ${stem}.cc ${stem}.h)
endforeach()
get_target_property(generated sluice_schema SOURCES)
add_custom_target(schema_sources DEPENDS ${generated})
add_dependencies(sluice_schema schema_sources)

# Whatever is built after this folder reuses its precompiled header.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(sluice_precompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
target_include_directories(sluice_precompiled SYSTEM PRIVATE ${generated_root})
target_link_libraries(sluice_precompiled PRIVATE sluice_base)
target_precompile_headers(sluice_precompiled PRIVATE precompiled.h)
add_dependencies(sluice_precompiled schema_sources)
