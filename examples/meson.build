# The example programs. Those that end in _gpu need CUDA, and so does the first example.
if cpp.has_header('stb_image.h') or cpp.has_header('stb/stb_image.h')
  stb_dep = declare_dependency()
else
  stb_dep = dependency('stb', include_type: 'system')
endif

# Without libexif, the programs that read or write pictures are left out.
exif_dep = dependency('libexif', required: false, method: 'pkg-config')
if not exif_dep.found()
  exif_dep = cpp.find_library('exif', required: false, disabler: true)
endif

# A library of its own, so that stb's code is not held to this project's warnings.
stb_code = static_library('stb_code', 'demo/stb.cpp', dependencies: stb_dep,
                          override_options: ['warning_level=0', 'werror=false'])
image_files = static_library('image_files', 'demo/image.cpp', 'demo/orientation.cpp',
                             dependencies: [stb_dep, exif_dep], link_with: stb_code)

executable('demo',
  'demo/main.cpp', have_cuda ? 'demo/on_gpu.cu' : 'demo/no_gpu.cpp',
  dependencies: heddle_dep,
  link_with: image_files,
  cuda_args: heddle_cuda_args,
)

# It runs for a moment, so optimising it would only cost time.
executable('manual', 'manual.cpp', dependencies: heddle_dep, link_with: image_files,
           override_options: ['optimization=0'])

executable('lenet_cpu', 'lenet/main.cpp', dependencies: heddle_dep)

# It has dozens of kernels that run only once, so it takes longer to compile than to run.
executable('gallery_cpu', 'gallery/main.cpp', dependencies: heddle_dep, link_with: image_files,
           override_options: ['optimization=1'])

executable('resnet_cpu', 'resnet/main.cpp', 'resnet/files.cpp', dependencies: heddle_dep,
           link_with: image_files)

if have_cuda
  executable('first', 'first.cu', dependencies: heddle_dep, cuda_args: heddle_cuda_args)
  executable('detector', 'detector/main.cu', dependencies: heddle_dep, cuda_args: heddle_cuda_args,
             build_by_default: false)
  executable('lenet_gpu', 'lenet/on_gpu.cu', dependencies: heddle_dep, cuda_args: heddle_cuda_args)
  executable('gallery_gpu', 'gallery/on_gpu.cu', dependencies: heddle_dep, link_with: image_files,
             cuda_args: heddle_cuda_args, build_by_default: false)
  executable('resnet_gpu', 'resnet/on_gpu.cu', 'resnet/files.cpp', dependencies: heddle_dep,
             link_with: image_files, cuda_args: heddle_tuned_args, build_by_default: false)
endif
