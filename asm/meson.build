# An architecture's folder sets arch_sources, among them the file that defines backend_tiers[].
# Kernels that need compiler flags of their own go into static libraries in arch_libraries.
arch_sources = files('../crypto/backend_generic.c')
arch_libraries = []
if (get_option('kernels') and host_machine.endian() == 'little' and
    host_machine.cpu_family() in ['x86_64', 'arm', 'aarch64'])
  subdir(host_machine.cpu_family())
endif
