test('util-number-map',
     executable('test_number_map', 'test_number_map.c', link_args: '-Wl,--wrap=malloc',
                dependencies: [util_dep, cmocka]))
