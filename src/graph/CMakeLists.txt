graphc_layer(graph USES shape program)
