find_package(Eigen3 REQUIRED NO_MODULE)
graphc_layer(runtime USES plan emulator LIBRARIES Eigen3::Eigen ${CMAKE_DL_LIBS})
