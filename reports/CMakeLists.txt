lastbit_library(reports
  SOURCES text/accuracy.cpp text/changes.cpp compare/comparison.cpp compare/concatenation.cpp json/json.cpp junit.cpp
          text/listing.cpp markup.cpp text/matrix.cpp json/migration.cpp model/proof.cpp model/result.cpp compare/result_difference.cpp
          text/sparse.cpp text/stored.cpp text/survey.cpp text/targets.cpp text/layout.cpp text/results.cpp
          html/charts.cpp html/findings.cpp html/page.cpp html/tables.cpp html/witness.cpp
  USES lastbit_semantics)
lastbit_embed(lastbit_reports page_style_text html/page.css)
target_link_libraries(lastbit_reports PRIVATE nlohmann_json::nlohmann_json)
