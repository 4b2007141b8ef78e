if fuse.found()
  fuse_lib = static_library('mount',
    files('caller.c', 'fs.c', 'handle.c', 'log.c', 'mount.c', 'mountpoint.c', 'node.c',
          'ops_attribute.c', 'ops_create.c', 'ops_file.c', 'ops_lookup.c', 'ops_remove.c',
          'ops_seek.c', 'ops_xattr.c', 'protocol.c', 'workers.c'),
    dependencies: [store_dep, fuse])
  fuse_dep = declare_dependency(link_with: fuse_lib, dependencies: store_dep)
else
  fuse_dep = declare_dependency(dependencies: store_dep)
endif
