# The guides compile it themselves. Building it here puts it under the project's warnings.
add_executable(guide_lookup lookup.c)
