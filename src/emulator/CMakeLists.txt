graphc_layer(emulator USES support)
