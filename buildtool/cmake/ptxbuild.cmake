# ptxbuild_add_kernels(<target> SOURCES <file>...
#   [ARCHS <arch>...] [USE <target>...] [INCLUDE_DIRECTORIES <dir>...]
#   [DEFINITIONS <name[=value]>...] [OPTIONS <option>...] [CUBIN | FATBIN]
#   [OUTPUT_DIRECTORY <dir>] [OUTPUTS <variable>])
#
# Adds a target that compiles each source to <dir>/<arch>/<its path from this folder>.ptx,
# all in one process.

include_guard(GLOBAL)
cmake_policy(VERSION 3.20...4.0)

find_program(PTXBUILD_EXECUTABLE ptxbuild REQUIRED)

function(ptxbuild_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "CUBIN;FATBIN" "OUTPUT_DIRECTORY;OUTPUTS"
    "SOURCES;ARCHS;USE;INCLUDE_DIRECTORIES;DEFINITIONS;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "Usage: ptxbuild_add_kernels(<target> SOURCES <file>... [ARCHS <arch>...])")
  endif()
  if(arg_CUBIN AND arg_FATBIN)
    message(FATAL_ERROR "ptxbuild_add_kernels: give either CUBIN or FATBIN")
  endif()
  if("${arg_SOURCES};${arg_ARCHS}" MATCHES "\\$<")
    message(FATAL_ERROR "ptxbuild_add_kernels: SOURCES and ARCHS name the outputs, "
      "so they cannot hold generator expressions")
  endif()
  if(NOT arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY "${target}")
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  if(NOT arg_ARCHS)
    set(arg_ARCHS ${CMAKE_CUDA_ARCHITECTURES})
  endif()
  _ptxbuild_archs(archs ${arg_ARCHS})

  string(REPLACE "\\;" ";" arg_OPTIONS "${arg_OPTIONS}")

  set(sources)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND sources "${source}")
  endforeach()

  set(options)
  set(suffix .ptx)
  if(arg_FATBIN)
    list(TRANSFORM archs PREPEND "--arch=" OUTPUT_VARIABLE options)
    list(APPEND options --fatbin)
    set(suffix .fatbin)
    set(archs "")
    set(folders fatbin)
  elseif(archs)
    set(folders ${archs})
  else()
    set(folders default)
  endif()
  if(arg_CUBIN)
    set(options --cubin)
    set(suffix .cubin)
  endif()
  _ptxbuild_outputs(outputs "${arg_OUTPUT_DIRECTORY}" "${folders}" "${sources}" ${suffix})

  set(private "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/ptxbuild/${target}")
  set(lists "${private}-$<CONFIG>.lists")
  if(arg_OUTPUT_DIRECTORY MATCHES "\\$<")
    string(APPEND private "-$<CONFIG>")
  endif()
  if(CMAKE_GENERATOR MATCHES "Ninja")
    set(declared "${outputs}")
    set(byproducts "")
    set(watched "")
    set(forget "")
  else()
    # Make would touch every output of the command. As byproducts they keep their times, and as
    # entries of the depfile they are missed when they are deleted.
    set(declared "")
    set(byproducts COMMAND "${CMAKE_COMMAND}" -E true BYPRODUCTS ${outputs})
    set(watched "${sources};${outputs}")
    # CMake adds each depfile to the ones before, so a file that is gone would be missed for ever.
    set(forget COMMAND "${CMAKE_COMMAND}" -E rm -f
      "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/compiler_depend.internal")
  endif()
  _ptxbuild_write_lists("${lists}" "${arg_INCLUDE_DIRECTORIES}" "${arg_DEFINITIONS}" "${arg_USE}"
    "${archs}\n${sources}\n${outputs}\n${watched}\n")

  add_custom_command(
    OUTPUT "${private}.stamp" ${declared}
    COMMAND "${PTXBUILD_EXECUTABLE}" compile "${lists}" --from-cmake "${arg_OPTIONS}" ${options}
      --stamp "${private}.stamp" --depfile "${private}.d"
    ${forget}
    DEPENDS ${sources} "${lists}"
    DEPFILE "${private}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Building kernels of ${target}"
    COMMAND_EXPAND_LISTS
    VERBATIM)
  add_custom_target(${target} ALL DEPENDS "${private}.stamp" ${byproducts} VERBATIM)
  if(arg_OUTPUTS)
    set(${arg_OUTPUTS} "${outputs}" PARENT_SCOPE)
  endif()
endfunction()

# Sets <variable> to the artifacts' paths: those of all sources, for each folder in turn.
function(_ptxbuild_outputs variable directory folders sources suffix)
  set(outputs)
  foreach(folder IN LISTS folders)
    set(ending ${suffix})
    if(folder MATCHES "^gfx")
      set(ending .s)
      string(REPLACE ":" "_" folder "${folder}")
    endif()
    foreach(source IN LISTS sources)
      cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE name)
      string(REPLACE "../" "__/" name "${name}")
      cmake_path(REPLACE_EXTENSION name LAST_ONLY ${ending})
      list(APPEND outputs "${directory}/${folder}/${name}")
    endforeach()
  endforeach()
  set(${variable} "${outputs}" PARENT_SCOPE)
endfunction()

# Sets <variable> to ptxbuild's names for architectures, given in those or in CMake's.
function(_ptxbuild_archs variable)
  set(archs)
  foreach(arch IN LISTS ARGN)
    if(arch MATCHES "^([0-9]+[af]?)(-real|-virtual)?$")
      list(APPEND archs "sm_${CMAKE_MATCH_1}")
    elseif(arch MATCHES "^all(-major)?$")
      # CMake's own lists stop at the toolkits of its day.
      execute_process(COMMAND "${PTXBUILD_EXECUTABLE}" cmake --list-archs "${arch}"
        OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
      string(REGEX MATCHALL "sm_[0-9]+" known "${known}")
      list(APPEND archs ${known})
    elseif(arch STREQUAL "native")
      if(NOT CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]")
        message(FATAL_ERROR "ptxbuild_add_kernels: `native` needs a GPU in this machine, "
          "CMake 3.24 and the CUDA language enabled; name the architectures instead")
      endif()
      _ptxbuild_archs(native ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
      list(APPEND archs ${native})
    elseif(arch AND NOT arch STREQUAL "default")
      list(APPEND archs "${arch}")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES archs)
  set(${variable} "${archs}" PARENT_SCOPE)
endfunction()

# Has CMake write the folders, macros and standard into <file>, as a list on a line each, then <rest>.
# Unlike a command, a generated file can ask for what applies to CUDA.
function(_ptxbuild_write_lists file folders macros targets rest)
  # A quoted list arrives with its separators escaped.
  string(REPLACE "\\;" ";" folders "${folders}")
  string(REPLACE "\\;" ";" macros "${macros}")
  string(REPLACE "\\;" ";" targets "${targets}")
  set(features "")
  set(standard "")
  foreach(used IN LISTS targets)
    string(APPEND folders ";$<TARGET_PROPERTY:${used},INTERFACE_INCLUDE_DIRECTORIES>")
    string(PREPEND macros "$<TARGET_PROPERTY:${used},INTERFACE_COMPILE_DEFINITIONS>;")
    string(APPEND features ";$<TARGET_PROPERTY:${used},INTERFACE_COMPILE_FEATURES>")
  endforeach()
  if(targets)
    # A feature asks for at least its standard, and nvcc's default is C++17.
    string(REGEX REPLACE "^2.$" 20 standard "${CMAKE_CUDA_STANDARD}")
    if(standard MATCHES "^1[14]$")
      set(standard "$<IF:$<BOOL:$<FILTER:${features},INCLUDE,^c[xu].*_std_17>>,17,${standard}>")
    endif()
    set(standard "$<IF:$<BOOL:$<FILTER:${features},INCLUDE,^c[xu].*_std_2>>,20,${standard}>")
  endif()

  # CMake works the content out for each language, and only one may write it.
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(GET languages 0 language)
  if("CUDA" IN_LIST languages)
    set(language CUDA)
  endif()
  file(GENERATE OUTPUT "${file}" CONTENT "${folders}\n${macros}\n${standard}\n${rest}"
    CONDITION "$<STREQUAL:$<COMPILE_LANGUAGE>,${language}>")
endfunction()
