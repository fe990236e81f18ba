graphc_layer(tensor USES support)
