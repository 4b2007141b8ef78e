store_fixture = static_library('store_fixture', 'fixture.c', dependencies: [store_dep, cmocka],
                               build_by_default: false)

foreach name : ['layout', 'file', 'tree']
  test('store-' + name,
       executable('test_' + name, 'test_' + name + '.c', link_with: store_fixture,
                  dependencies: [store_dep, cmocka]),
       timeout: 120)
endforeach

test('store-crash',
     executable('test_crash', 'test_crash.c', 'disk.c', link_with: store_fixture,
                link_args: ['-Wl,--wrap=pwrite64,--wrap=ftruncate64,--wrap=fdatasync'],
                dependencies: [store_dep, cmocka]),
     timeout: 120)
