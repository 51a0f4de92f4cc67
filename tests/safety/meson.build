foreach name : ['cancel']
  on_devices += {name: executable(name + '_test', name + '_test.c', '../language/fixture.c', c_args: quiet,
                                  dependencies: [cmocka, arr_dep, dependency('threads')])}
endforeach
