graphc_layer(runtime USES plan)
