# Generates the lexer and the parser, whose headers are frontend/syntax/{lexer,grammar}.h.

find_package(FLEX REQUIRED)
find_package(BISON 3.6 REQUIRED)

set(syntax ${PROJECT_SOURCE_DIR}/frontend/syntax)
set(generated ${RNNC_GENERATED}/frontend/syntax)
file(MAKE_DIRECTORY ${generated})

bison_target(grammar ${syntax}/grammar.y ${generated}/grammar.c
             DEFINES_FILE ${generated}/grammar.h COMPILE_FLAGS -Wall)
flex_target(lexer ${syntax}/lexer.l ${generated}/lexer.c DEFINES_FILE ${generated}/lexer.h)
add_flex_bison_dependency(lexer grammar)

# Flex's skeleton sets off these warnings.
set_source_files_properties(${generated}/lexer.c PROPERTIES COMPILE_OPTIONS
  "-Wno-unused-function;-Wno-unused-parameter;-Wno-sign-compare;-Wno-missing-prototypes")
target_sources(rnnc_frontend PRIVATE ${BISON_grammar_OUTPUTS} ${FLEX_lexer_OUTPUTS})
