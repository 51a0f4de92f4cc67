# What is installed beside the command and the library, and what a project that has arr as a subproject sees.
install_subdir('../include/arr', install_dir: dirs['include'], exclude_files: mpi_dep.found() ? [] : 'mpi.h')
meson.override_dependency('arr', arr_dep)
meson.override_find_program('arr', arr)
if wheel
  subdir_done()
endif

import('pkgconfig').generate(name: 'arr', description: 'Array programs, compiled for the GPU and the CPU',
                             libraries: ['-L${libdir}', '-larr'])

cmake_dir = dirs['lib'] / 'cmake/arr'
places = {'VERSION': meson.project_version()}
foreach name, dir : dirs
  places += {name.to_upper(): dir}
endforeach
foreach name : ['arr-config.cmake', 'arr-config-version.cmake']
  configure_file(input: name + '.in', output: name, configuration: places, format: 'cmake@', install_dir: cmake_dir)
endforeach

data = get_option('datadir')
custom_target('help', output: ['arr.1', 'arr.bash', '_arr', 'arr.fish'],
              command: [find_program('from_help.py'), arr, '@OUTPUT@'], install: true,
              install_dir: [get_option('mandir') / 'man1', data / 'bash-completion/completions',
                            data / 'zsh/site-functions', data / 'fish/vendor_completions.d'])
install_subdir('../samples', install_dir: data / 'arr')
