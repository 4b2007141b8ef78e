if host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
  test('aarch64-registers',
       executable('test_registers', 'test_registers.c', 'checked_call.S',
                  dependencies: crypto_support),
       suite: 'aarch64')
endif
