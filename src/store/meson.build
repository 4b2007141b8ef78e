store_lib = static_library('store',
  files('backing.c', 'base64.c', 'convert.c',
        'dir.c', 'entry.c', 'file.c', 'header.c', 'hold.c', 'holes.c',
        'layout.c', 'loan.c', 'name.c', 'range_lock.c', 'resize.c', 'root.c', 'run.c', 'scratch.c',
        'seal.c', 'side.c', 'symlink.c', 'xattr.c',
        'fit.c', 'inspect.c', 'mend.c', 'survey.c'),
  dependencies: [volume_dep, sodium, threads])

store_dep = declare_dependency(link_with: store_lib, dependencies: [volume_dep, sodium, threads])
