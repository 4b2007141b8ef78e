store_dep = declare_dependency(dependencies: [volume_dep, threads])
