graphc_layer(program USES support)
