# As a subproject, Rondo adds no tests and no packages. core/ holds links into the repository, which
# `cargo package` replaces with the files themselves.
cmake_minimum_required(VERSION 3.22)
project(rondo_sys LANGUAGES C CXX)
add_subdirectory(core)
