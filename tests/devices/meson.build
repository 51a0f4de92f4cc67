rigging = {'c_args': quiet, 'include_directories': includes, 'dependencies': [fixture, cuda_headers]}
on_devices += {'stream': executable('stream_test', 'stream_test.c', kwargs: rigging)}
if not has_cuda
  subdir_done()
endif

toolkit = get_option('cuda')
ptx = files('../../samples/vector_add.ptx')
cubin = custom_target(input: ptx, output: 'vector_add.cubin', build_by_default: true,
                      command: [toolkit / 'bin/ptxas', '-arch=sm_90', '@INPUT@', '-o', '@OUTPUT@'])
fatbin = custom_target(input: ptx, output: 'vector_add.fatbin', build_by_default: true,
                       command: [toolkit / 'bin/fatbinary', '--create=@OUTPUT@', '-64',
                                 '--image3=kind=ptx,sm=75,file=@INPUT@'])

interop = executable('interop_test', 'interop_test.c', kwargs: rigging)
kernels = executable('kernels_test', 'kernels_test.c', kwargs: rigging)
foreach device, env : {'simulator': simulator_env, 'gpu': {'ARR_DEVICE': 'cuda'}}
  test('interop', interop, suite: device, env: env, timeout: 300)
  test('own-kernels', kernels, args: [ptx, cubin, fatbin], suite: device, env: env, timeout: 300)
endforeach

test('choice', executable('choice_test', 'choice_test.c', kwargs: rigging), suite: 'simulator', env: simulator_env,
     args: shared_module('nvtx_tool', 'nvtx_tool.c', dependencies: cuda_headers), timeout: 300)

# Neither hand-written PTX nor the CUDA runtime can run on the simulator.
cudart = cc.find_library('cudart', dirs: toolkit / 'lib64')
test('own_ptx', executable('own_ptx', '../../samples/own_ptx.c', dependencies: arr_dep), args: ptx, suite: 'gpu',
     timeout: 300)
inside = executable('inside_cuda', '../../samples/inside_cuda.c', dependencies: [arr_dep, cuda_headers, cudart])
test('inside_cuda', inside, suite: 'gpu', timeout: 300)
