# Each area is a folder. Its program host_AREA runs its cases on hd::cpu and on the emulator, and
# gpu_AREA runs the same sources on hd::gpu. The target PROGRAM.log runs a program.

# The areas that take longest to compile come first, and so do their files.
cases = {
  'ops': [
    'sample', 'crop_resize', 'places', 'warp', 'sample_nan', 'non_finite', 'interpolate', 'resize',
    'perspective', 'crop_antialias', 'random', 'colour', 'elementwise', 'col2im',
    'conv_channels', 'conv_filter_grad', 'conv_filters', 'conv_long', 'conv_options',
    'conv_transpose', 'corners', 'gather', 'im2col', 'join', 'long_sums', 'narrow', 'pad', 'pool',
    'presets', 'rearrange', 'reduce', 'scatter_add', 'split_merge',
    'cumsum', 'sort', 'histogram', 'argmax', 'median', 'functions', 'statistics',
  ],
  'examples': ['vision', 'filters', 'raft', 'ssim', 'detector'],
  'gemm': ['shapes', 'precision', 'fusion', 'product'],
  'plan': ['ranges', 'names', 'limits', 'alias', 'call', 'consumers', 'fusion', 'rows', 'statements'],
  'gradients': [
    'untaken', 'chains', 'conv', 'deep', 'elementwise', 'half', 'precision', 'rearrange', 'sharing',
    'sums', 'functions', 'samples',
  ],
  'gpu': [
    'backward', 'chain_folds', 'chain_random', 'chain', 'lines', 'map', 'pixels', 'reduce_schedule', 'rows', 'rows_across', 'rows_held', 'rows_shifted',
    'resample', 'samples',
    'stencil_held', 'stencil_layouts', 'stencil_sizes', 'stencil_steps', 'strips', 'transpose', 'window',
    'window_folds',
  ],
  'compat': ['torch7_conv', 'torch7_map', 'torch7_revger', 'caffe2', 'nd4j', 'paddle'],
  'core': ['precision', 'arithmetic', 'conversions', 'tensors', 'named_types'],
  'ready': ['vision', 'nn'],
  'interop': ['mdspan', 'reader'],
  'schedules': [],
  'compiler': [],
  'emulator': [],
  'support': [],
}

have_dlpack = cpp.has_header('dlpack/dlpack.h')
only_on_host = {
  'compiler': ['compiler'],
  'core': ['print', 'views'],
  'emulator': ['fibres', 'matrix_unit'],
  'interop': ['opencv'] + (have_dlpack ? ['dlpack'] : []),
  'support': ['support'],
}
only_on_gpu = {'gpu': ['executor', 'library', 'workspace'], 'interop': ['thrust']}

# One job for each kernel, on which the cases of schedules/ run.
jobs = {'schedules': 'schedules/plain_jobs.cpp', 'gemm': 'schedules/gemm_jobs.cpp'}

# These are built as users' code is. The others save the time that tensor cores take to compile.
with_tensor_cores = ['gemm', 'examples', 'gradients', 'plan']

# These need CUB's sort. The others save the time that it takes nvcc.
with_sort = [
  'compat/caffe2_test.cpp', 'examples/detector_test.cpp', 'gradients/chains_test.cpp',
  'gradients/conv_test.cpp', 'gradients/samples_test.cpp', 'gradients/sums_test.cpp',
  'ops/crop_resize_test.cpp', 'ops/long_sums_test.cpp', 'ops/sample_nan_test.cpp',
  'ops/sample_test.cpp', 'ops/scatter_add_test.cpp', 'ops/sort_test.cpp', 'schedules/plain_jobs.cpp',
]

# With gpu_cases=some, nvcc gets the jobs and these. The limits are nvcc's own.
some_on_gpu = ['interop/mdspan', 'interop/reader', 'interop/thrust', 'plan/limits']

root_arg = '-DHEDDLE_TEST_ROOT="@0@"'.format(meson.project_source_root())
test_deps = [heddle_dep, doctest_dep, dependency('threads')]

# Cases spend their time in the compiler, a third of it on collecting its garbage and on the
# sections of functions that other files might share.
lighter = cpp.get_id() == 'gcc' ? ['--param=ggc-min-heapsize=1500000', '-fwhole-program'] : []
lighter_under_nvcc = cpp.get_id() == 'gcc' ? ['-Xcompiler=' + lighter[0]] : []

# The oracle's loops would take most of the time if they were not optimised, or were sanitized.
oracle = static_library('oracle',
  'support/array.cpp',
  'support/oracle.cpp',
  'support/oracle_composed.cpp',
  'support/oracle_sums.cpp',
  cpp_args: cpp.get_supported_arguments('-fno-sanitize=all'),
  dependencies: [heddle_dep, doctest_dep],
  override_options: ['optimization=2'],
  build_by_default: false,
)

support = static_library('support',
  'compiler/compiler.cpp',
  'emulator/fibres.cpp',
  'emulator/matrix_unit.cpp',
  'fuzz/race.cpp',
  'fuzz/trial.cpp',
  'support/buffer.cpp',
  'support/element.cpp',
  'support/harness.cpp',
  'support/laws.cpp',
  'support/main.cpp',
  'support/sparse.cpp',
  cpp_args: root_arg,
  link_whole: oracle,
  dependencies: [heddle_dep, doctest_dep],
  override_options: ['optimization=2'],
  build_by_default: false,
)

job_cases = static_library('job_cases',
  'schedules/job.cpp',
  'schedules/large_test.cpp',
  'schedules/small_test.cpp',
  'schedules/threads_test.cpp',
  dependencies: doctest_dep,
  build_by_default: false,
).extract_all_objects(recursive: false)

programs = []

if have_cuda
  every_case = get_option('gpu_cases') == 'all'
  device_memory = static_library('device_memory', 'support/device_memory.cu',
    cuda_args: heddle_cuda_args,
    build_by_default: false,
  ).extract_all_objects(recursive: false)

  foreach area, names : cases
    shared = area in jobs ? [jobs[area]] : []
    sources = area in jobs ? ['schedules/graph_test.cu'] : []
    foreach name : names + only_on_gpu.get(area, [])
      if not every_case and area / name not in some_on_gpu
        continue
      elif name in names
        shared += area / name + '_test.cpp'
      else
        sources += area / name + '_test.cu'
      endif
    endforeach
    # Meson tells a language by the file's suffix.
    foreach file : shared
      sources += configure_file(input: 'support/for_nvcc.cu.in', output: file.underscorify() + '.cu',
        configuration: {'file': meson.current_source_dir() / file, 'sorts': file in with_sort ? 1 : 0},
      )
    endforeach
    if sources.length() == 0
      continue
    endif

    builds = {'gpu_': heddle_cuda_args}
    if area == 'gemm'
      # On Hopper these two take different instructions.
      builds += {'wgmma_': heddle_tuned_args + '-DHEDDLE_TEST_WGMMA'}
    endif
    foreach prefix, arguments : builds
      programs += executable(prefix + area, sources,
        cuda_args: arguments + lighter_under_nvcc + ['-DHEDDLE_NO_SORT']
          + (area in with_tensor_cores ? [] : ['-DHEDDLE_NO_TENSOR_CORES']),
        dependencies: test_deps,
        link_with: support,
        objects: [device_memory] + (area in jobs ? [job_cases] : []),
      )
    endforeach
  endforeach

  programs += executable('nvcc_compiler', 'compiler/nvcc_test.cpp', 'support/host_memory.cpp',
    cpp_args: [
      '-DHEDDLE_TEST_NVCC="@0@"'.format(' '.join(meson.get_compiler('cuda').cmd_array())),
      '-DHEDDLE_TEST_EVERY=@0@'.format(every_case ? 1 : 3),
      root_arg,
    ],
    dependencies: test_deps,
    link_with: support,
  )

  wrapped = []
  foreach call : [
    'DeviceGetAttribute', 'Free', 'FreeAsync', 'FuncGetAttributes', 'GetDevice',
    'GetDriverEntryPointByVersion', 'GetDriverEntryPointByVersion_ptsz', 'GetFuncBySymbol',
    'GetLastError', 'Malloc', 'MallocFromPoolAsync', 'MemPoolCreate', 'MemPoolSetAttribute',
    'MemcpyAsync', 'PeekAtLastError', 'PointerGetAttributes', 'SetDevice', 'StreamGetCaptureInfo',
    'StreamGetId', 'StreamSynchronize', 'ThreadExchangeStreamCaptureMode',
  ]
    wrapped += '-Xlinker=--wrap=cuda' + call
  endforeach
  # The same statements in two files, whose flags differ in everything that heddle looks at.
  flagged = []
  foreach name, arguments : {
    'turing': ['-arch=sm_75', '--default-stream=per-thread', '-DHEDDLE_NO_SORT'],
    'hopper': ['-arch=sm_90', '-DHEDDLE_NVTX'],
  }
    flagged += static_library(name, 'faults/flags.cu',
      cuda_args: ['-std=c++20', '-DHEDDLE_TEST_FILE=' + name] + arguments,
      dependencies: heddle_dep,
      build_by_default: false,
    )
  endforeach
  programs += executable('mock_faults', 'faults/faults_test.cu', 'faults/runtime.cu',
    'faults/flags_test.cu', 'faults/nvtx_test.cu', have_dlpack ? 'faults/dlpack_test.cu' : [],
    'support/host_memory.cpp',
    cuda_args: heddle_cuda_args + ['-DHEDDLE_NVTX', '-DHEDDLE_NO_SORT'],
    link_args: wrapped,
    dependencies: [heddle_dep, doctest_dep],
    link_with: flagged + support,
  )
endif

# The areas that have the same flags share a precompiled header, so their files are one library.
host_memory = static_library('host_memory', 'support/host_memory.cpp', build_by_default: false)
foreach kind : ['plain', 'dense']
  areas = {}
  sources = ['schedules/split_test.cpp']
  foreach area, names : cases
    if (area in with_tensor_cores) == (kind == 'dense')
      own = area in jobs ? [jobs[area]] : []
      foreach name : names + only_on_host.get(area, [])
        own += area / name + '_test.cpp'
      endforeach
      areas += {area: own + (area in jobs ? [sources[0]] : [])}
      sources += own
    endif
  endforeach
  compiled = static_library(kind, sources,
    cpp_args: [
      '-DHEDDLE_TEST_COMPILER="@0@"'.format(' '.join(cpp.cmd_array())),
      root_arg,
    ] + lighter + (kind == 'dense' ? [] : ['-DHEDDLE_NO_TENSOR_CORES']),
    cpp_pch: 'pch/host.hpp',
    dependencies: test_deps,
    build_by_default: false,
  )
  foreach area, own : areas
    programs += executable('host_' + area,
      dependencies: test_deps,
      link_with: [support, host_memory],
      link_language: 'cpp',
      objects: [compiled.extract_objects(own)] + (area in jobs ? [job_cases] : []),
    )
  endforeach
endforeach

foreach program : programs
  name = program.full_path().split('/')[-1]
  test(name, program, timeout: 600, is_parallel: name.startswith('host_'))
  custom_target(output: name + '.log', command: [files('support/run.sh'), program],
    build_always_stale: true,
    build_by_default: false,
  )
endforeach
