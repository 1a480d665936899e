/* The address of a server, with its login kept apart so that the address is safe to show. */
#ifndef IO_URL_H
#define IO_URL_H

#include "base/error.h"

/* Zeroed means none. */
struct url {
    char base[256];  /* as "http://host:8080/prefix": no login, no final slash and no "/v1" */
    char login[256]; /* "user:password", or empty. Never show or save it */
    bool is_loopback;
};

/* The scheme may be left out. An error never quotes the text, which may hold a password. */
bool url_parse(const char *text, struct url *url, struct error *error);

#endif
