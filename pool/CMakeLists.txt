qeep_module(pool qeep_base PkgConfig::libcrypto)
qeep_expose(qeep_pool health/tested_block.h)
