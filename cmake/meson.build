# Installs the CMake package. That takes no CMake.
package_dir = get_option('datadir') / 'cmake' / 'heddle'
foreach name : ['heddle-config.cmake', 'heddle-config-version.cmake']
  configure_file(input: name + '.in', output: name, format: 'cmake@', install_dir: package_dir,
    configuration: {
      'version': meson.project_version(),
      'package_dir': get_option('prefix') / package_dir,
      'include_dir': get_option('prefix') / get_option('includedir'),
    },
  )
endforeach
install_data('heddle-target.cmake', install_dir: package_dir)
