# Labelled samples from files, for the classifier. None of it needs LibTorch.
if(NOT TARGET multirung::io)
  message(FATAL_ERROR "MULTIRUNG_MGNET needs the file formats; see above for the library that they lack")
endif()
find_package(JPEG REQUIRED)
find_package(TIFF REQUIRED)
find_library(MULTIRUNG_exif_LIBRARY exif REQUIRED)
find_path(MULTIRUNG_exif_INCLUDE libexif/exif-data.h REQUIRED)

add_library(multirung_dataset STATIC
  arrays.cpp benchmark_formats.cpp dataset.cpp jpeg.cpp photo.cpp photo_folder.cpp table.cpp)
target_include_directories(multirung_dataset SYSTEM PRIVATE ${MULTIRUNG_exif_INCLUDE} ${MULTIRUNG_deflate_INCLUDE})
target_link_libraries(multirung_dataset
  PUBLIC multirung::io
  PRIVATE JPEG::JPEG TIFF::TIFF ${MULTIRUNG_exif_LIBRARY} ${MULTIRUNG_deflate_LIBRARY})
