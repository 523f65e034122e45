std = "lua54"
max_line_length = 100
self = false
exclude_files = { "build*/**", ".tools/**" }
-- Definitions name their parameters and have no bodies.
files["harness/**/definitions"] = { unused_args = false, unused = false }
