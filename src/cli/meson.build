cli_main = files('main.c')
cli_dep = declare_dependency(dependencies: [offline_dep, fuse_dep])
