quiet = '-Wno-unused-parameter' # cmocka's state, and the env of a callback
on_host += {'parser': executable('parser_test', 'parser_test.c', c_args: quiet, dependencies: [cmocka, syntax_dep])}
on_host += {'allocation': executable('allocation_test', 'allocation_test.c', c_args: quiet,
                                     dependencies: [cmocka, arr_dep])}

fixture = declare_dependency(
  link_with: static_library('fixture', 'fixture.c', c_args: quiet, dependencies: [cmocka, arr_dep]),
  dependencies: [cmocka, arr_dep])
foreach name : ['program', 'graph', 'huge', 'flow']
  on_devices += {name: executable(name + '_test', name + '_test.c', c_args: quiet, dependencies: fixture)}
endforeach
on_devices += {'cplusplus': executable('cplusplus_test', 'cplusplus_test.cpp', dependencies: arr_dep)}
foreach name : ['embedding', 'vector_add']
  on_devices += {name: executable(name, '../../samples' / name + '.c', dependencies: arr_dep)}
endforeach

# The examples in the manual.
examples = find_program('examples.sh')
c_examples = custom_target(input: '../../docs/c-api.md', output: 'c_api.c', capture: true,
                           command: [examples, 'c', '@INPUT@'])
on_devices += {'c-api.md': executable('c_api_examples', c_examples, c_args: quiet, dependencies: arr_dep)}
streaming_example = custom_target(input: '../../docs/streaming.md', output: 'streaming.c', capture: true,
                                  command: [examples, 'c', '@INPUT@'])
on_devices += {'streaming.md': executable('streaming_example', streaming_example, c_args: quiet, dependencies: arr_dep)}
language_examples = custom_target(input: '../../docs/language.md', output: 'language.arr', capture: true,
                                  command: [examples, 'arr', '@INPUT@'], build_by_default: true)
