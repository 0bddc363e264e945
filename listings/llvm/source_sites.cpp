// Finds the sums of two products in a source: a compiler may fuse either one, or neither.
#include <clang-c/Index.h>
#include <fmt/core.h>

#include <memory>
#include <stdexcept>

#include "listings/llvm/readers.h"

namespace lastbit::llvm_tool {
namespace {

std::string taken(CXString text) {
  const char* characters = clang_getCString(text);
  std::string copy = characters == nullptr ? "" : characters;
  clang_disposeString(text);
  return copy;
}

std::vector<CXCursor> children_of(CXCursor cursor) {
  std::vector<CXCursor> children;
  clang_visitChildren(
      cursor,
      [](CXCursor child, CXCursor, CXClientData list) {
        static_cast<std::vector<CXCursor>*>(list)->push_back(child);
        return CXChildVisit_Continue;
      },
      &children);
  return children;
}

std::string type_of(CXCursor cursor) {
  return taken(
      clang_getTypeSpelling(clang_getUnqualifiedType(clang_getCanonicalType(clang_getCursorType(cursor)))));
}

// In a template the type is not known yet, and may well be one of these.
bool may_be_floating(const std::string& type) {
  for (const char* name : {"float", "double", "_Float16", "__bf16", "__half", "__half2", "__nv_bfloat16",
                           "__nv_bfloat162", "<dependent type>"}) {
    if (type == name) return true;
  }
  return type.starts_with("type-parameter");
}

// A built-in or an overloaded binary operator's spelling and operands; an empty spelling for anything else.
std::pair<std::string, std::vector<CXCursor>> as_operator(CXCursor cursor) {
  std::vector<CXCursor> parts = children_of(cursor);
  if (cursor.kind == CXCursor_BinaryOperator) {
    return {taken(clang_getBinaryOperatorKindSpelling(clang_getCursorBinaryOperatorKind(cursor))), parts};
  }
  if (cursor.kind != CXCursor_CallExpr || parts.size() != 3) return {};
  const std::string name = taken(clang_getCursorSpelling(cursor)) + taken(clang_getCursorSpelling(parts[1]));
  return {name.starts_with("operator") ? name.substr(8, 1) : "", {parts[0], parts[2]}};
}

// Looks through parentheses, signs and implicit steps, but not through a change of type, which rounds.
bool is_product(CXCursor cursor, const std::string& type) {
  for (;;) {
    if (type_of(cursor) != type) return false;
    const std::vector<CXCursor> parts = children_of(cursor);
    const bool wraps = cursor.kind == CXCursor_ParenExpr || cursor.kind == CXCursor_UnexposedExpr ||
                       cursor.kind == CXCursor_UnaryOperator;
    if (!wraps || parts.size() != 1) return as_operator(cursor).first == "*";
    cursor = parts[0];
  }
}

void print_site(CXTranslationUnit unit, CXCursor sum, const std::string& function) {
  const CXSourceRange range = clang_getCursorExtent(sum);
  CXFile file = nullptr;
  unsigned line = 0;
  unsigned column = 0;
  unsigned start = 0;
  unsigned end = 0;
  clang_getExpansionLocation(clang_getRangeStart(range), &file, &line, &column, &start);
  clang_getExpansionLocation(clang_getRangeEnd(range), nullptr, nullptr, nullptr, &end);
  std::size_t size = 0;
  const char* contents = clang_getFileContents(unit, file, &size);
  std::string text;
  for (std::size_t i = start; contents != nullptr && i < end && i < size && text.size() < 120; ++i) {
    const bool is_space = static_cast<unsigned char>(contents[i]) <= ' ';
    if (!is_space || !text.ends_with(' ')) text += is_space ? ' ' : contents[i];
  }
  fmt::print("site\t{}:{}:{}\t{}\t{}\n", taken(clang_getFileName(file)), line, column, function, text);
}

void visit(CXTranslationUnit unit, CXCursor cursor, std::string function) {
  if (clang_Location_isInSystemHeader(clang_getCursorLocation(cursor)) != 0) return;
  if (cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
      cursor.kind == CXCursor_FunctionTemplate) {
    function = taken(clang_getCursorSpelling(cursor));
  }
  const auto [spelling, operands] = as_operator(cursor);
  if ((spelling == "+" || spelling == "-") && operands.size() == 2) {
    const std::string type = type_of(cursor);
    if (may_be_floating(type) && is_product(operands[0], type) && is_product(operands[1], type))
      print_site(unit, cursor, function);
  }
  for (const CXCursor child : children_of(cursor)) visit(unit, child, function);
}

}  // namespace

void print_sites(const std::string& path, const std::vector<const char*>& flags) {
  const std::unique_ptr<void, void (*)(CXIndex)> index(clang_createIndex(0, 0), clang_disposeIndex);
  const std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> unit(
      clang_parseTranslationUnit(index.get(), path.c_str(), flags.data(), static_cast<int>(flags.size()),
                                 nullptr, 0, CXTranslationUnit_KeepGoing),
      clang_disposeTranslationUnit);
  if (!unit) throw std::runtime_error("Clang cannot parse it");
  for (unsigned i = 0; i < clang_getNumDiagnostics(unit.get()); ++i) {
    const std::unique_ptr<void, void (*)(CXDiagnostic)> problem(clang_getDiagnostic(unit.get(), i),
                                                                clang_disposeDiagnostic);
    const CXSourceLocation place = clang_getDiagnosticLocation(problem.get());
    if (clang_getDiagnosticSeverity(problem.get()) < CXDiagnostic_Error ||
        clang_Location_isInSystemHeader(place) != 0)
      continue;
    // Clang 19 launches kernels through a function that CUDA 13 dropped; that hides no arithmetic.
    const std::string text = taken(clang_formatDiagnostic(problem.get(), CXDiagnostic_DisplaySourceLocation));
    if (text.find("cudaConfigureCall") != std::string::npos) continue;
    fmt::print("note\t{}\n", text);
    break;
  }
  visit(unit.get(), clang_getTranslationUnitCursor(unit.get()), "");
}

}  // namespace lastbit::llvm_tool
