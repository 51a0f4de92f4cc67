# The test comments alone, with no need of libarr.
cases_dep = declare_dependency(
  link_with: static_library('cases', 'cases.c', '../formats/tensor.c', include_directories: includes),
  include_directories: includes, dependencies: libm)

cli_sources = files('call.c', 'devices.c', 'inspect.c', 'main.c', 'profile.c', 'progress.c', 'raw.c', 'run.c',
                    'sinks.c', 'support.c', 'test.c',
                    '../formats/literal.c', '../formats/npy.c', '../formats/output.c')
