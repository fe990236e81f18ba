graphc_layer(graph USES shape tensor)
