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
