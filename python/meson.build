# The package is whole in the build folder too: PYTHONPATH=build/python. The stable ABI lets any Python from 3.11
# on load it, so only headers are needed.
python_headers = wheel ? interpreter.dependency() : dependency('python3', version: '>= 3.11')
core_sources = files('argument.c', 'call.c', 'core.c', 'elements.c', 'interrupt.c', 'result.c', 'session.c')
subdir('arrlang')
if wheel
  interpreter.install_sources('_arrlang_command.py')
endif
