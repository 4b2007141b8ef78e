arch_sources = files('../../crypto/backend_generic.c')
