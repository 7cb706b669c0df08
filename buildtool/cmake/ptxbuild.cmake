# ptxbuild_add_kernels(<target> SOURCES <file>...
#   [ARCHS <arch>...] [INCLUDE_DIRECTORIES <dir>...] [DEFINITIONS <name[=value]>...]
#   [OPTIONS <option>...] [CUBIN] [OUTPUT_DIRECTORY <dir>] [OUTPUTS <variable>])
#
# Adds a target that compiles each source to <dir>/<arch>/<its path from this folder>.ptx.

include_guard(GLOBAL)
cmake_policy(VERSION 3.20...4.0)

find_program(PTXBUILD_EXECUTABLE ptxbuild REQUIRED)

function(ptxbuild_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "CUBIN" "OUTPUT_DIRECTORY;OUTPUTS"
    "SOURCES;ARCHS;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "Usage: ptxbuild_add_kernels(<target> SOURCES <file>... [ARCHS <arch>...])")
  endif()
  if(NOT arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY "${target}")
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  if(NOT arg_ARCHS)
    set(arg_ARCHS default)
  endif()
  list(TRANSFORM arg_INCLUDE_DIRECTORIES PREPEND "-I")
  list(TRANSFORM arg_DEFINITIONS PREPEND "-D")

  set(outputs)
  foreach(arch IN LISTS arg_ARCHS)
    set(options ${arg_INCLUDE_DIRECTORIES} ${arg_DEFINITIONS} ${arg_OPTIONS})
    if(NOT arch STREQUAL "default")
      list(APPEND options "--arch=${arch}")
    endif()
    if(arch MATCHES "^gfx")
      set(suffix .s)
    elseif(arg_CUBIN)
      set(suffix .cubin)
      list(APPEND options --cubin)
    else()
      set(suffix .ptx)
    endif()

    foreach(source IN LISTS arg_SOURCES)
      cmake_path(ABSOLUTE_PATH source NORMALIZE)
      cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE name)
      string(REPLACE "../" "__/" name "${name}")
      cmake_path(REPLACE_EXTENSION name LAST_ONLY ${suffix})
      set(output "${arg_OUTPUT_DIRECTORY}/${arch}/${name}")
      string(MD5 id "${output}")
      set(private "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/ptxbuild/${id}")
      set(compiled "${output}")
      set(written "${output}")
      set(copy)
      # Few characters survive the way through a depfile, so other names get a copy of a plain one.
      cmake_path(RELATIVE_PATH output BASE_DIRECTORY "${CMAKE_BINARY_DIR}" OUTPUT_VARIABLE route)
      if(NOT route MATCHES "^[-+./0-9A-Z_a-z ]+$")
        set(compiled "${private}${suffix}")
        set(written "${compiled}" "${output}")
        set(copy COMMAND "${CMAKE_COMMAND}" -E copy "${compiled}" "${output}")
      endif()
      add_custom_command(
        OUTPUT ${written}
        COMMAND "${PTXBUILD_EXECUTABLE}" compile "${source}" ${options}
          -o "${compiled}" --depfile "${private}.d"
        ${copy}
        DEPENDS "${source}"
        DEPFILE "${private}.d"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        COMMENT "Building kernels ${arch}/${name}"
        VERBATIM)
      list(APPEND outputs "${output}")
    endforeach()
  endforeach()

  add_custom_target(${target} ALL DEPENDS ${outputs})
  if(arg_OUTPUTS)
    set(${arg_OUTPUTS} "${outputs}" PARENT_SCOPE)
  endif()
endfunction()
