graphc_layer(ops USES graph program)
