graphc_layer(fusion USES kernel)
