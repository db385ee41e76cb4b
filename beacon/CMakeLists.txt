qeep_module(beacon qeep_base qeep_vrfd)
qeep_compile_in_batches(qeep_beacon)
