/* Finds the files that come with the program, wherever it was built, installed or moved to. */
#ifndef BASE_INSTALLATION_H
#define BASE_INSTALLATION_H

#include "base/path.h"

/* If the file is not found, these return where `make install` would put it. */
struct path installation_themes(void);
struct path installation_module(const char *file);

#endif
