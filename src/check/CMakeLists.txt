graphc_layer(check USES planner host emulator)
