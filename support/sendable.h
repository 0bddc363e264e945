// Lets a type travel to a worker process. The archive is cereal's, which only support/portable.h includes.
#pragma once

#include <string>

// Goes after a struct, in its namespace, with a name for each field. It does not compile if one is missing.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define LASTBIT_SENDABLE(Type, ...)              \
  template <class Archive>                       \
  void serialize(Archive& archive, Type& sent) { \
    auto& [__VA_ARGS__] = sent;                  \
    archive(__VA_ARGS__);                        \
  }

// For what has a text of its own: a row of a table, or a report. The two expressions are in `item` and
// `text`.
#define LASTBIT_SENT_AS_TEXT(Type, written, read)            \
  template <class Archive>                                   \
  void serialize(Archive& archive, Type& item) {             \
    std::string text;                                        \
    if constexpr (Archive::is_saving::value) text = written; \
    archive(text);                                           \
    if constexpr (Archive::is_loading::value) item = read;   \
  }
// NOLINTEND(bugprone-macro-parentheses)
