project('arr', 'c', 'cpp', version: '0.1.0', license: 'MIT', meson_version: '>= 1.0',
        default_options: ['c_std=c17', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fvisibility=hidden', '-Wshadow', '-Wno-missing-field-initializers',
                      '-Wstrict-prototypes', '-Wmissing-prototypes', language: 'c')
includes = include_directories('.', 'include')
libm = cc.find_library('m')

# Each layer is a static library, and depends only on those before it.
subdir('runtime')
subdir('compiler')
subdir('frontend')
subdir('frontend/cli')
subdir('tests')
