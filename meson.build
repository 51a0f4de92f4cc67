project('arr', 'c', 'cpp', version: '0.1.0', license: 'MIT', meson_version: '>= 1.0',
        default_options: ['c_std=c17', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fvisibility=hidden', '-Wshadow',
                      '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wno-missing-field-initializers',
                      language: 'c')
# In a bundle, the libraries are in lib/, beside bin/.
add_project_link_arguments('-Wl,-rpath,$ORIGIN/../lib', language: ['c', 'cpp'])
# The cache knows a build by the linker's hash of it.
add_project_link_arguments('-Wl,--build-id', language: ['c', 'cpp'])
includes = include_directories('.', 'include')
libm = cc.find_library('m')

# Each layer is a static library, and depends only on those before it.
subdir('runtime')
subdir('compiler')
subdir('frontend')
subdir('frontend/cli')
arr = executable('arr', cli_sources, dependencies: [arr_dep, cli_dep],
                 c_args: '-DARR_CLI_VERSION="@0@"'.format(meson.project_version()))
subdir('bench')
subdir('tests')
