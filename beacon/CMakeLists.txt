qeep_module(beacon qeep_base qeep_vrfd)
qeep_expose(qeep_beacon protocol/beacon_documents.h)
qeep_compile_in_batches(qeep_beacon disclosed)
