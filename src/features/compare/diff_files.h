/* The files that a comparison reads. */
#ifndef FEATURES_COMPARE_DIFF_FILES_H
#define FEATURES_COMPARE_DIFF_FILES_H

#include "features/compare/diff.h"

/* Reads the old and the new export into an empty diff, both at once. Free it even on failure. */
bool diff_files_read(const char *const paths[AGE_COUNT], struct diff *diff, struct error *error);

#endif
