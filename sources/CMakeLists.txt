qeep_module(sources qeep_base)
