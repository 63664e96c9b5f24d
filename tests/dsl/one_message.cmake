# Compiles SOURCE with the macro MISTAKE defined, and passes if that fails with one error, which holds EXPECTED.
execute_process(COMMAND "${COMPILER}" -std=c++20 -fsyntax-only -D${MISTAKE} "-I${MILLRACE}" -isystem "${BOOST}" "${SOURCE}"
                ERROR_VARIABLE said)
string(REPLACE ";" "," said "${said}")
string(REGEX MATCHALL "error: [^\n]*" errors "${said}")
list(LENGTH errors count)
if(NOT count EQUAL 1 OR NOT errors MATCHES "${EXPECTED}")
  message(FATAL_ERROR "Expected one error that says '${EXPECTED}', but the compiler gave ${count}:\n${said}")
endif()
