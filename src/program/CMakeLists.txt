graphc_layer(program USES tensor)
