# A user's project. It takes an installed heddle, or else the one in subprojects/heddle.wrap.
project('consumer', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=plain'])
executable('consumer', 'main.cpp', dependencies: dependency('heddle', version: '>=0.1'))
