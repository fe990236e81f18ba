find_package(Eigen3 REQUIRED NO_MODULE)
graphc_layer(host USES runtime LIBRARIES Eigen3::Eigen)
