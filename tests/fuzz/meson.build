# Only a build with -Dfuzz has libFuzzer to link them with. Any other compiles them, so that they stay true.
foreach name, needs : {'source': arr_dep, 'calls': arr_dep, 'files': [arr_dep, formats_dep], 'plans': runtime_dep}
  build_target(name + '_fuzzer', name + '.c', dependencies: needs, link_args: '-fsanitize=fuzzer',
               target_type: get_option('fuzz') ? 'executable' : 'static_library')
endforeach
