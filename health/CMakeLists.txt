qeep_module(health qeep_base)
