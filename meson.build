# The header-only dependency heddle_dep, and the compiler settings that the programs here share.
project('heddle', 'cpp',
  version: '0.2.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'],
)

openmp_dep = dependency('openmp', language: 'cpp', required: false)
heddle_dep = declare_dependency(
  include_directories: include_directories('include', 'kernels'),
  dependencies: openmp_dep,
)
meson.override_dependency('heddle', heddle_dep)

if meson.is_subproject()
  subdir_done()
endif

install_subdir('include/heddle', install_dir: get_option('includedir'))
install_subdir('kernels/heddle', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'heddle',
  description: 'Tensor expressions that fuse into one CUDA kernel',
  install_dir: get_option('datadir') / 'pkgconfig',
)
subdir('cmake')

if not (get_option('tests') or get_option('examples') or get_option('bench'))
  subdir_done()
endif

cpp = meson.get_compiler('cpp')
# Not warning_level 3, which would reach nvcc too: the code that nvcc generates is not pedantic.
add_project_arguments(cpp.get_supported_arguments('-Wpedantic'), language: 'cpp')

have_cuda = false
if get_option('cuda') != 'off'
  have_cuda = add_languages('cuda', native: false, required: get_option('cuda') == 'on')
endif

# Meson 1.0 knows neither C++20 for CUDA nor recent architectures, so both are plain flags.
heddle_cuda_args = []
# The same with Hopper's own instructions, whose code runs on no later GPU.
heddle_tuned_args = []

if have_cuda
  architectures = get_option('architectures')
  nvidia_smi = find_program('nvidia-smi', required: false)
  if architectures.length() == 0 and nvidia_smi.found()
    gpus = run_command(nvidia_smi, '--query-gpu=compute_cap', '--format=csv,noheader', check: false)
    foreach gpu : gpus.returncode() == 0 ? gpus.stdout().replace('.', '').split() : []
      if gpu not in architectures
        architectures += gpu
      endif
    endforeach
  endif
  if architectures.length() == 0
    architectures = ['90']
  endif

  heddle_cuda_args += '-std=c++20'
  if get_option('werror')
    heddle_cuda_args += ['-Werror=all-warnings', '-Xcompiler=-Werror']
  endif
  heddle_tuned_args = heddle_cuda_args
  foreach architecture : architectures
    target = '-gencode=arch=compute_@0@,code=sm_@0@'
    heddle_cuda_args += target.format(architecture)
    heddle_tuned_args += target.format(architecture == '90' ? '90a' : architecture)
  endforeach
  # PTX as well, which the driver can compile for a newer GPU.
  heddle_cuda_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(architectures[-1])
  summary('CUDA architectures', architectures, list_sep: ', ')
endif
summary({'CUDA': have_cuda, 'OpenMP': openmp_dep.found()}, bool_yn: true)

if get_option('tests')
  if cpp.has_header('doctest/doctest.h')
    doctest_dep = declare_dependency()
  else
    doctest_dep = dependency('doctest', include_type: 'system')
  endif
  subdir('tests')
endif
if get_option('examples')
  subdir('examples')
endif
if get_option('bench') and have_cuda
  subdir('bench')
endif
