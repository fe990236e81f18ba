# Linked statically: loading the shared library would cost every command, warm builds too.
set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)

graphc_layer(frontend USES program LIBRARIES protobuf::libprotobuf-lite)

protobuf_generate_cpp(proto_source proto_header program_desc.proto)
target_sources(graphc_frontend PRIVATE ${proto_source} ${proto_header})
set_source_files_properties(${proto_source} PROPERTIES COMPILE_OPTIONS -w)
target_include_directories(graphc_frontend SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
