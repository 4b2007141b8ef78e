# Static and at a fixed address, so that a trace can be read against the program's disassembly.
executable('marked_calls', 'marked_calls.c', 'family_calls.c', dependencies: crypto_dep,
           pie: false, link_args: '-static', build_by_default: false)
