# Writes OUTPUT, which defines the page's body, its style and its SCRIPTS as strings.
file(READ "${FOLDER}/body.html" body)
file(READ "${FOLDER}/style.css" style)
foreach(path IN LISTS SCRIPTS)
  file(READ "${path}" text)
  string(APPEND script "${text}")
endforeach()
# The scripts are joined into one module, so their imports of each other are removed.
string(REGEX REPLACE "import [{][^}]*[}] from \"[^\"]*\";\n" "" script "${script}")

set(code "#include <string_view>\n\nnamespace millrace::detail {\n")
foreach(name IN ITEMS body style script)
  string(APPEND code "extern const std::string_view page_${name};\n"
         "const std::string_view page_${name} = R\"page(${${name}})page\";\n")
endforeach()
file(WRITE "${OUTPUT}" "${code}}  // namespace millrace::detail\n")
