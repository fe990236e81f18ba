include(${PROJECT_SOURCE_DIR}/cmake/SourceHash.cmake)

graphc_layer(driver USES frontend ops codegen cache plan runtime viz)
graphc_source_hash(graphc_driver)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS
                            GRAPHC_VERSION="${PROJECT_VERSION}")
