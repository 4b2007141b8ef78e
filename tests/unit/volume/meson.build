foreach name : ['config', 'lock', 'recovery_key', 'secret', 'volume']
  test('volume-' + name,
       executable('test_' + name, 'test_' + name + '.c', 'support.c',
                  dependencies: [volume_dep, cmocka, threads]),
       suite: 'volume')
endforeach
