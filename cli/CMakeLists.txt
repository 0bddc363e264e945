add_executable(lastbit
  arguments.cpp bisect.cpp check.cpp diff.cpp exit_status.cpp explain.cpp flags.cpp inspect.cpp list.cpp
  main.cpp output_files.cpp progress.cpp record.cpp repeat.cpp report.cpp session.cpp solve.cpp sparse.cpp
  survey.cpp sweep.cpp sweep_arguments.cpp targets.cpp values.cpp)
target_link_libraries(lastbit PRIVATE lastbit_sparse lastbit_drift CLI11::CLI11)
target_compile_definitions(lastbit PRIVATE LASTBIT_VERSION="${PROJECT_VERSION}")
foreach(helper lastbit-llvm lastbit-hiprtc lastbit-recorder)
  if(TARGET ${helper})
    add_dependencies(lastbit ${helper})
  endif()
endforeach()
# CLI11 is slow to optimise, and runs once.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
