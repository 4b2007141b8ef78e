if fuse.found()
  fuse_lib = static_library('mount',
    files('caller.c', 'errand.c', 'fs.c', 'handle.c', 'log.c', 'mount.c', 'mountpoint.c', 'node.c',
          'ops_attribute.c', 'ops_content.c', 'ops_create.c', 'ops_lookup.c', 'ops_open.c',
          'ops_remove.c', 'ops_xattr.c', 'protocol.c', 'workers.c', 'writeback.c'),
    dependencies: [store_dep, fuse])
  fuse_dep = declare_dependency(link_with: fuse_lib, dependencies: store_dep)
else
  fuse_dep = declare_dependency(dependencies: store_dep)
endif
