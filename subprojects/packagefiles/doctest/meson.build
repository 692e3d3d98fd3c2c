# Offers the header as <doctest/doctest.h>, the name that it has when installed.
project('doctest')
doctest_dep = declare_dependency(include_directories: include_directories('.', is_system: true))
