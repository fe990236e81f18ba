include(${PROJECT_SOURCE_DIR}/cmake/SourceHash.cmake)

graphc_layer(driver USES frontend ops codegen cache cuda check viz)
graphc_source_hash(graphc_driver source_hash src/* apps/* cmake/*)
# A kernel entry depends on the code generator, and on the code that spells the entry.
graphc_layer_patterns(generator_sources codegen)
graphc_source_hash(graphc_driver generator_hash ${generator_sources}
                   src/plan/*json* src/driver/caching/kernel_entry.*)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS
                            GRAPHC_VERSION="${PROJECT_VERSION}")
