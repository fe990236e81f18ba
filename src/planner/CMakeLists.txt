graphc_layer(planner USES fusion plan)
