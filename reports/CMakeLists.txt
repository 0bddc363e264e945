lastbit_library(reports
  SOURCES accuracy_text.cpp changes_text.cpp comparison.cpp concatenation.cpp json.cpp junit.cpp
          listing_text.cpp markup.cpp matrix_text.cpp migration.cpp proof.cpp result.cpp result_difference.cpp
          sparse_text.cpp stored_text.cpp survey_text.cpp targets_text.cpp text_layout.cpp text_report.cpp
          html/charts.cpp html/findings.cpp html/page.cpp html/tables.cpp html/witness.cpp
  USES lastbit_semantics)
lastbit_embed(lastbit_reports page_style_text html/page.css)
target_link_libraries(lastbit_reports PRIVATE nlohmann_json::nlohmann_json)
