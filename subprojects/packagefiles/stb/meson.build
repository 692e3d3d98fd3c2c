# Offers stb's headers, which come with no build system.
project('stb')
stb_dep = declare_dependency(include_directories: include_directories('.', is_system: true))
