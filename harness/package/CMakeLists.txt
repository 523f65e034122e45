# The installed tree and the Debian package. The tree has the shape of a build folder, and everything
# in it is found relative to the program, so it can be moved.

# pp_install(FOLDER TARGET...) installs those of the targets that this build has.
function(pp_install folder)
  file(RELATIVE_PATH libraries /${folder} /lib)
  foreach(target ${ARGN})
    if(TARGET ${target})
      # Otherwise CMake pads the build's rpath with empty entries, which mean the working folder.
      set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${libraries}
        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
      install(TARGETS ${target} DESTINATION ${folder})
    endif()
  endforeach()
endfunction()

pp_install(bin poolproof)
pp_install(lib poolproof-probe poolproof-reference poolproof-simulator poolproof-tap)
pp_install(lib/poolproof poolproof-worker poolproof-checker)
# The other vendors' adapters would point into the folder that scripts/vendors fills.
pp_install(lib/poolproof/backends reference-backend reference-twin pthreadpool-backend
  pthreadpool-twin)
get_property(drivers TARGET pp-drivers PROPERTY MANUALLY_ADDED_DEPENDENCIES)
foreach(driver ${drivers})
  get_target_property(folder ${driver} LIBRARY_OUTPUT_DIRECTORY)
  file(RELATIVE_PATH folder ${PROJECT_BINARY_DIR} ${folder})
  pp_install(${folder} ${driver})
endforeach()

install(DIRECTORY ../include/poolproof ${PROJECT_SOURCE_DIR}/reference/include/poolproof
  DESTINATION include)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/scenarios ../backends/template DESTINATION share/poolproof)
file(GLOB definitions CONFIGURE_DEPENDS ../*/definitions/*.lua ../*/*/definitions/*.lua)
install(FILES ${definitions} DESTINATION share/poolproof/definitions)
# The build tree has the same folder, for the editors of those who work from a checkout.
set(gathered ${PROJECT_BINARY_DIR}/share/poolproof/definitions)
file(REMOVE_RECURSE ${gathered})
foreach(file ${definitions})
  get_filename_component(name ${file} NAME)
  configure_file(${file} ${gathered}/${name} COPYONLY)
endforeach()
install(FILES ../backends/pthreadpool/baseline.txt DESTINATION share/poolproof/baselines
  RENAME pthreadpool.txt OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/poolproof)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
  ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md DESTINATION share/doc/poolproof)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME poolproof)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(PoolproofConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES PoolproofConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/PoolproofConfigVersion.cmake
  ../backends/PoolproofBackend.cmake ../backends/PoolproofInstrument.cmake
  ../backends/PoolproofMark.cmake DESTINATION lib/cmake/Poolproof)
set(reference_needs hwloc)
if(TARGET PkgConfig::LEVEL_ZERO)
  string(APPEND reference_needs " libze_loader")
endif()
foreach(name poolproof poolproof-reference)
  configure_file(${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION lib/pkgconfig)
endforeach()

add_custom_command(OUTPUT poolproof.1 DEPENDS poolproof manual.sh manual.1.in VERBATIM
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh $<TARGET_FILE:poolproof> poolproof.1)
add_custom_target(pp-manual ALL DEPENDS poolproof.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/poolproof.1 DESTINATION share/man/man1)

# All that `poolproof` needs and all that is installed, without the tests.
add_custom_target(product)
add_dependencies(product pp-manual)
get_directory_property(adapters DIRECTORY ../backends SUBDIRECTORIES)
foreach(adapter ${adapters})
  get_directory_property(targets DIRECTORY ${adapter} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL MODULE_LIBRARY)
      add_dependencies(product ${target})
    endif()
  endforeach()
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Poolproof maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Conformance and stress tests for the pools in GPU runtimes")
set(CPACK_PACKAGE_DESCRIPTION
  "Drives a runtime's thread pools, caches, stream pools and event pools through\n\
concurrency, teardown and leak scenarios, with no GPU, and writes JUnit reports.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The simulated runtime links the simulated driver.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib/poolproof/simulator)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, libhwloc-dev, libze-dev")
include(CPack)
