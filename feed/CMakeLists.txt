qeep_module(feed qeep_base qeep_sources qeep_health qeep_pool)
qeep_expose(qeep_feed protocol/source_state.h)
qeep_compile_in_batches(qeep_feed)
