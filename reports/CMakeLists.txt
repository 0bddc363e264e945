lastbit_library(reports USES lastbit_semantics)
lastbit_embed(lastbit_reports page_style_text html/page.css)
target_link_libraries(lastbit_reports PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml)
