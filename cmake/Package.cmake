# What `cmake --install` and CPack deliver. The helper programs are installed by their own folders.
include(CMakePackageConfigHelpers)

set(package_folder share/cmake/lastbit)
set_target_properties(lastbit PROPERTIES EXPORT_NAME cli)
set_target_properties(lastbit_header PROPERTIES EXPORT_NAME lastbit)
install(TARGETS lastbit lastbit_header EXPORT lastbit RUNTIME DESTINATION bin)
install(EXPORT lastbit NAMESPACE lastbit:: FILE lastbitTargets.cmake DESTINATION ${package_folder})
install(DIRECTORY include/lastbit DESTINATION include)
# Every release keeps what earlier ones offered.
write_basic_package_version_file(lastbitConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/lastbitConfig.cmake cmake/LastbitBaseline.cmake "${PROJECT_BINARY_DIR}/lastbitConfigVersion.cmake"
  DESTINATION ${package_folder})
install(DIRECTORY cmake/gate DESTINATION ${package_folder})
install(DIRECTORY reports/baselines DESTINATION share/lastbit)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/lastbit)
install(DIRECTORY docs examples DESTINATION share/doc/lastbit USE_SOURCE_PERMISSIONS)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_CONTACT "The lastbit project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "what floating-point code really computes, and why its bits changed")
set(CPACK_PACKAGE_DESCRIPTION "Sweeps casts, min, max and math functions on a GPU or CPU against MPFR, and
traces a difference between runs, flags or commits to its cause.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# Written out, since dpkg-shlibdeps would require LLVM, which only a helper needs. Subjects are compiled at
# run time, hence g++.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE glibc OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
string(REPLACE "glibc " "" glibc "${glibc}")
file(REAL_PATH "${RE2_LINK_LIBRARIES}" re2)
string(REGEX REPLACE ".*\\.so\\.([0-9]+).*" "libre2-\\1" re2 "${re2}")
string(REGEX MATCH "^[0-9]+" icu "${ICU_VERSION}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "g++ (>= 4:12), libc6 (>= ${glibc}), libstdc++6 (>= 12), libmpfr6 (>= 4.2), libfmt${fmt_VERSION_MAJOR}, zlib1g, \
libarchive13, libicu${icu}, libpugixml1v5, ${re2}, libtbb12")
if(LASTBIT_LIBLLVM AND LASTBIT_LLVM_CONFIG MATCHES "-([0-9]+)$")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-${CMAKE_MATCH_1}, libclang1-${CMAKE_MATCH_1}, libllvm${CMAKE_MATCH_1}")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "git, openmpi-bin")
include(CPack)
