graphc_layer(plan USES fusion)
