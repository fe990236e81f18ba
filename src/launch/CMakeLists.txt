graphc_layer(launch USES shape tensor)
