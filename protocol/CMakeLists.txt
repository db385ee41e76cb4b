qeep_module(protocol qeep_base)

# Each .varlink file becomes a string in descriptions.cpp.
file(GLOB descriptions CONFIGURE_DEPENDS *.varlink)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${descriptions})
set(rows "")
foreach(path IN LISTS descriptions)
  cmake_path(GET path STEM LAST_ONLY interface)
  file(READ ${path} text)
  string(APPEND rows "{\"${interface}\", R\"varlink(${text})varlink\"},\n")
endforeach()
file(CONFIGURE OUTPUT descriptions.inc CONTENT "@rows@" @ONLY)
target_include_directories(qeep_protocol PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
qeep_compile_in_batches(qeep_protocol)
