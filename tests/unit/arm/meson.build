if host_machine.cpu_family() == 'arm' and host_machine.endian() == 'little'
  foreach name, assembly : { 'registers': ['probe.S'], 'carries': [] }
    test('arm-' + name,
         executable('test_' + name, 'test_' + name + '.c', assembly,
                    dependencies: crypto_support),
         suite: 'arm')
  endforeach
endif
