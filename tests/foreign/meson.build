on_devices += {'registered': executable('foreign_test', 'foreign_test.c', c_args: quiet,
                                        dependencies: [fixture, dependency('threads'), cc.find_library('dl')])}
plugin = shared_module('plugin', 'plugin.c', dependencies: arr_dep)
if has_cuda
  cufft = cc.find_library('cufft', dirs: get_option('cuda') / 'lib64')
  on_devices += {'cufft_plan': executable('cufft_plan', '../../samples/cufft_plan.c',
                                          dependencies: [arr_dep, cuda_headers, cufft, libm])}
  bias = executable('bias_test', 'bias_test.c', c_args: quiet, dependencies: [cmocka, runtime_dep])
  test('bias', bias, suite: 'simulator', env: simulator_env)
  test('bias', bias, suite: 'gpu', env: {'ARR_DEVICE': 'cuda'}, timeout: 300)
endif
