graphc_layer(shape USES support)
