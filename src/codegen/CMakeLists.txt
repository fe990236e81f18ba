graphc_layer(codegen USES kernel LIBRARIES ${CMAKE_DL_LIBS})
