# The demo and LeNet, which need no CUDA, and the first example, which does.
if cpp.has_header('stb_image.h') or cpp.has_header('stb/stb_image.h')
  stb_dep = declare_dependency()
else
  stb_dep = dependency('stb', include_type: 'system')
endif

# A library of its own, so that stb's code is not held to this project's warnings.
stb_code = static_library('stb_code', 'demo/stb.cpp', dependencies: stb_dep,
                          override_options: ['warning_level=0', 'werror=false'])

executable('demo',
  'demo/main.cpp', 'demo/image.cpp', have_cuda ? 'demo/on_gpu.cu' : 'demo/no_gpu.cpp',
  dependencies: [heddle_dep, stb_dep],
  link_with: stb_code,
  cuda_args: heddle_cuda_args,
)

executable('lenet_cpu', 'lenet/main.cpp', dependencies: heddle_dep)

if have_cuda
  executable('first', 'first.cu', dependencies: heddle_dep, cuda_args: heddle_cuda_args)
  executable('lenet_gpu', 'lenet/on_gpu.cu', dependencies: heddle_dep, cuda_args: heddle_cuda_args)
endif
