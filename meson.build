project('arr', 'c', 'cpp', version: '0.1.0', license: 'MIT', meson_version: '>= 1.12',
        default_options: ['c_std=c23', 'cpp_std=c++23', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
languages = ['c', 'cpp']
assert(cc.version().version_compare(cc.get_id() == 'gcc' ? '>= 16' : '>= 22'), 'arr needs GCC 16 or Clang 22, or later')
# Scalars and keys are hashed as bytes, and GCC would leave the rest of a union, and padding, unset.
add_project_arguments(cc.get_supported_arguments('-fzero-init-padding-bits=all'), language: 'c')
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fvisibility=hidden', '-Wshadow',
                      '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wno-missing-field-initializers',
                      language: 'c')
# In a bundle, the libraries are in lib/, beside bin/. Not every linker lets LD_LIBRARY_PATH come first unasked.
add_project_link_arguments('-Wl,-rpath,$ORIGIN/../lib', '-Wl,--enable-new-dtags', language: languages)
# The cache knows a build by the linker's hash of it.
add_project_link_arguments('-Wl,--build-id', language: languages)
if get_option('fuzz')
  # An empty list ends at NULL + 0, which only Clang objects to.
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fno-sanitize=pointer-overflow', '-fno-sanitize-recover=all',
                        language: languages)
endif
includes = include_directories('.', 'include')
libm = cc.find_library('m')

# Where things are installed. A wheel is a prefix of its own, inside the Python package.
wheel = get_option('wheel')
if wheel
  interpreter = import('python').find_installation(pure: false)
  package_dir = interpreter.get_install_dir() / 'arrlang'
  dirs = {'bin': package_dir / 'bin', 'lib': package_dir / 'lib', 'include': package_dir / 'include'}
  add_project_link_arguments('-s', language: languages)
else
  dirs = {'bin': get_option('bindir'), 'lib': get_option('libdir'), 'include': get_option('includedir')}
endif

# Each layer is a static library, and depends only on those before it.
subdir('runtime')
subdir('compiler')
subdir('frontend')
subdir('frontend/cli')
arr = executable('arr', cli_sources, objects: cli_objects, dependencies: [arr_dep, cli_dep],
                 c_args: '-DARR_CLI_VERSION="@0@"'.format(meson.project_version()),
                 install: true, install_dir: dirs['bin'], install_rpath: wheel ? '' : '$ORIGIN/..' / dirs['lib'])
subdir('packaging')
if wheel or get_option('tests')
  subdir('python')
endif
if get_option('tests')
  subdir('bench')
  subdir('tests')
endif
summary('CUDA toolkit', has_cuda ? get_option('cuda') : 'none, so arr will run on the CPU alone: see -Dcuda')
