lastbit_library(subjects USES lastbit_targets)
lastbit_embed(lastbit_subjects subject_sources_text built_in/*.h built_in/*.cu kernels/*.h kernels/*.cu ../include/lastbit/*.h)
