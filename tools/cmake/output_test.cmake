# Adds a test that the program TARGET succeeds and prints exactly the file EXPECTED. The test runs
# this same file as a script.
function(winnow_add_output_test name target expected)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND}
    "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}" -DPROGRAM=$<TARGET_FILE:${target}>
    -DEXPECTED=${expected} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  execute_process(COMMAND ${EMULATOR} ${PROGRAM} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  file(READ ${EXPECTED} expected_output)
  if(NOT output STREQUAL expected_output)
    message(NOTICE "Expected:\n${expected_output}\nPrinted:\n${output}")
    message(FATAL_ERROR "the output differs from ${EXPECTED}")
  endif()
endif()
