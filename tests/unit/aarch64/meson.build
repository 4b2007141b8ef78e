if host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
  test('aarch64-registers',
       executable('test_registers', 'test_registers.c', 'checked_call.S',
                  link_with: crypto_support,
                  dependencies: [crypto_dep, cmocka]),
       suite: 'aarch64')
endif
