millrace_test(dsl SOURCES aggregates_test.cpp narrowing_test.cpp non_finite_test.cpp statistics_test.cpp stream_test.cpp narrowing_program.cpp wrong_program.cpp ON test_support)

function(mistake macro what expected)
  add_test(
    NAME "dsl: ${what} gives one compiler error, which names the fix"
    COMMAND
      "${CMAKE_COMMAND}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DMILLRACE=${millrace_include}" "-DBOOST=${Boost_INCLUDE_DIR}"
      "-DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/wrong_program.cpp" -DMISTAKE=${macro} "-DEXPECTED=${expected}" -P
      "${CMAKE_CURRENT_SOURCE_DIR}/one_message.cmake")
endfunction()

mistake(WRONG_CODEC "A struct without a codec" "BOOST_HANA_ADAPT_STRUCT")
mistake(WRONG_SOURCE_MEMBERS "A source type with an undeclared member" "leaves a member out")
mistake(WRONG_LAMBDA "A lambda of the wrong type" "this function must take")
mistake(WRONG_ADD "An add that returns its result" "in place")
mistake(WRONG_ADD_COPY "An add that changes a copy" "in place")
mistake(WRONG_MERGE_COPY "A merge that changes a copy" "in place")
mistake(WRONG_SUBTRACT_COPY "A subtract that changes a copy" "in place")
mistake(WRONG_ALL "A struct that does not fit its aggregates" "a member for each aggregate")
mistake(WRONG_TIME "A time that is a number" "time must be")
mistake(WRONG_SUM "A sum of text" "returns a number")
mistake(WRONG_EMIT "A stream of early results" "only final results")
mistake(WRONG_JOIN_KEY "A join of two key types" "need the same key type")
mistake(WRONG_FOREIGN_KEY "A foreign key of the wrong type" "must return the key type of the right table")
mistake(WRONG_JOIN_FUNCTION "A left join's function without an optional" "may be missing is a std::optional")
mistake(WRONG_JOIN_BOUNDS "A join of streams without bounds" "needs bounds")
mistake(WRONG_JOIN_CODEC "A join of a struct without a codec" "BOOST_HANA_ADAPT_STRUCT")
mistake(WRONG_MERGE "A merge of two value types" "same key and value types")
mistake(WRONG_UPCASTERS "A gap in the upcasters" "the upcasters have a gap")
mistake(WRONG_EFFECT "An effect of the wrong type" "this function must take")
mistake(WRONG_FILTER "A filter by an optional bool" "must return a bool")
mistake(WRONG_KEY "A number as the key of a source with string keys" "this key is a number")

add_test(NAME "dsl: Each operator refuses a callback that narrows"
         COMMAND "${CMAKE_COMMAND}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DMILLRACE=${millrace_include}" "-DBOOST=${Boost_INCLUDE_DIR}"
                 "-DCOMPILER_ID=${CMAKE_CXX_COMPILER_ID}" "-DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/narrowing_program.cpp"
                 -P "${CMAKE_CURRENT_SOURCE_DIR}/each_message.cmake")
