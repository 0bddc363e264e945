# Script mode: writes OUTPUT, a C++ file that defines lastbit::NAME() over the text of FILES, which are
# named relative to ROOT and separated by commas.
string(REPLACE "," ";" FILES "${FILES}")
set(rows "")
foreach(file IN LISTS FILES)
  file(READ "${ROOT}/${file}" text)
  string(APPEND rows "      {\"${file}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"support/cache.h\"
namespace lastbit {
std::span<const EmbeddedFile> ${NAME}() {
  static constexpr EmbeddedFile files[] = {
${rows}  };
  return files;
}
}
")
