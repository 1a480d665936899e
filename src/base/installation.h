/* Finds the files that come with the program, wherever it was built, installed or moved to. */
#ifndef BASE_INSTALLATION_H
#define BASE_INSTALLATION_H

#include "base/path.h"

/* Where there is none, these give the place that `make install` would have put it in. */
struct path installation_themes(void);
struct path installation_module(const char *file);

#endif
