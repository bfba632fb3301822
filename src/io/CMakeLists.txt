# Arrays, images and problems to and from files. The solver library links none of this.
find_package(fmt QUIET)
find_package(PNG QUIET)
find_package(TIFF QUIET)
find_package(tomlplusplus QUIET)
find_package(ZLIB QUIET)  # It comes with libpng.
# Debian's CMake package for libzip demands its command-line tools, and older libdeflate has no package.
foreach(name zip deflate)
  find_library(MULTIRUNG_${name}_LIBRARY ${name})
  find_path(MULTIRUNG_${name}_INCLUDE NAMES ${name}.h lib${name}.h)
endforeach()

foreach(needed fmt_FOUND PNG_FOUND TIFF_FOUND tomlplusplus_FOUND MULTIRUNG_zip_LIBRARY MULTIRUNG_zip_INCLUDE
               MULTIRUNG_deflate_LIBRARY MULTIRUNG_deflate_INCLUDE)
  if(NOT ${needed})
    message(STATUS "multirung: no file formats or command line, for lack of a library (${needed} is not set)")
    return()
  endif()
endforeach()

add_library(multirung_io STATIC
  archive_case.cpp array.cpp bytes.cpp case.cpp checkpoint.cpp colour_map.cpp csv.cpp dtype.cpp field_settings.cpp
  fingerprint.cpp gzip.cpp labels.cpp line_reader.cpp materials.cpp matrix_file.cpp matrix_market.cpp npy.cpp npz.cpp
  output_file.cpp part.cpp picture.cpp pixels.cpp png.cpp problem_file.cpp read_array.cpp series.cpp setting.cpp
  shared_file.cpp site_file.cpp slices.cpp solution.cpp table_layout.cpp tiff_handle.cpp tiff_read.cpp tiff_write.cpp
  timeline.cpp vti.cpp)
add_library(multirung::io ALIAS multirung_io)
target_include_directories(multirung_io PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_include_directories(multirung_io SYSTEM PRIVATE ${MULTIRUNG_zip_INCLUDE} ${MULTIRUNG_deflate_INCLUDE})
target_link_libraries(multirung_io
  PUBLIC multirung fmt::fmt
  PRIVATE PNG::PNG TIFF::TIFF tomlplusplus::tomlplusplus ZLIB::ZLIB
    ${MULTIRUNG_zip_LIBRARY} ${MULTIRUNG_deflate_LIBRARY})
