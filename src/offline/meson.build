# What the commands that walk a tree have in common.
offline_base_dep = declare_dependency(
  link_with: static_library('offline',
    files('content.c', 'damage.c', 'folder.c', 'folder_plain.c', 'folder_volume.c', 'inode_map.c',
          'links.c', 'pool.c', 'walk.c'),
    dependencies: store_dep),
  dependencies: store_dep)

subdir('migrate')
subdir('check')
subdir('transfer')

offline_dep = declare_dependency(
  dependencies: [migrate_dep, check_dep, transfer_dep, offline_base_dep])
