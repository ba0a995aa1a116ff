file(GLOB schemas CONFIGURE_DEPENDS *.proto)
set(generated_root ${PROJECT_BINARY_DIR}/generated)
set(generated)
foreach(schema ${schemas})
  cmake_path(GET schema STEM name)
  list(APPEND generated ${generated_root}/schema/${name}.pb.cc ${generated_root}/schema/${name}.pb.h)
  list(APPEND generated_by_${name} ${generated_root}/schema/${name}.pb.cc ${generated_root}/schema/${name}.pb.h)
  add_custom_command(
    OUTPUT ${generated_by_${name}}
    COMMAND protobuf::protoc --cpp_out=lite:${generated_root} -I ${PROJECT_SOURCE_DIR}/src ${schema}
    DEPENDS ${schema})
endforeach()
file(MAKE_DIRECTORY ${generated_root})

sluice_library(schema sluice_base protobuf::libprotobuf-lite)
target_sources(sluice_schema PRIVATE ${generated})
target_include_directories(sluice_schema SYSTEM PUBLIC ${generated_root})
