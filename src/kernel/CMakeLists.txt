graphc_layer(kernel USES graph launch)
