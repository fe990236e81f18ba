graphc_layer(plan USES launch)
