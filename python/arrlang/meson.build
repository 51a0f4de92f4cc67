installed = wheel ? {'install': true, 'install_dir': package_dir} : {}
python_core = shared_module('_core', core_sources, name_prefix: '', name_suffix: 'abi3.so', kwargs: installed,
                            c_args: '-DARR_VERSION="@0@"'.format(meson.project_version()),
                            build_rpath: '$ORIGIN/lib', install_rpath: '$ORIGIN/lib', include_directories: includes,
                            dependencies: [arr_dep, dependency('threads'),
                                           python_headers.partial_dependency(compile_args: true, includes: true).as_system()])
python_package = [python_core]
foreach name : ['__init__.py', '_core.pyi', '_function.py', '_libraries.py', '_module.py', 'py.typed']
  python_package += import('fs').copyfile(name, kwargs: installed)
endforeach
