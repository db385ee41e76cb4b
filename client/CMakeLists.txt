qeep_module(client qeep_base)
