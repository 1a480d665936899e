#include "io/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>
#include <strings.h>

#include "base/sizes.h"
#include "base/text.h"

enum { LONGEST_URL = sizeof((struct url *)0)->base - sizeof "http://" };

struct part {
    bool exists;
    char text[LONGEST_URL + 1];
};

static struct part part_of(CURLU *parts, CURLUPart which, unsigned flags)
{
    char *text = NULL;
    struct part part = {curl_url_get(parts, which, &text, flags) == CURLUE_OK, ""};
    text_copy(part.text, sizeof part.text, text ? text : "");
    curl_free(text);
    return part;
}

static bool is_loopback(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET || address.s_addr == INADDR_ANY;
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

/* People paste the URL that their client uses, which ends in a part of the API's own path. */
static void cut_api_path(char *path)
{
    static const char *const endings[] = {"/",   "/completions",  "/chat", "/models",
                                          "/v1", "/api/generate", "/"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const size_t length = strlen(path), ending = strlen(endings[i]);
        if (length >= ending && strcmp(path + length - ending, endings[i]) == 0)
            path[length - ending] = '\0';
    }
}

static bool take_parts(CURLU *parts, struct url *url, struct error *error)
{
    const struct part scheme = part_of(parts, CURLUPART_SCHEME, 0);
    const struct part host = part_of(parts, CURLUPART_HOST, 0);
    const struct part port = part_of(parts, CURLUPART_PORT, 0);
    const struct part user = part_of(parts, CURLUPART_USER, CURLU_URLDECODE);
    struct part path = part_of(parts, CURLUPART_PATH, 0);
    if (strcmp(scheme.text, "http") != 0 && strcmp(scheme.text, "https") != 0)
        return FAIL(error, "--url must start with http:// or https://");
    /* Either would be the rest of a password that has a bare /, ? or # in it, or else a key. */
    if (strchr(path.text, '@') || part_of(parts, CURLUPART_QUERY, 0).exists ||
        part_of(parts, CURLUPART_FRAGMENT, 0).exists)
        return FAIL(error, "--url takes no ?, no # and no @ after the host: put a key in "
                           "LORAPROF_API_KEY, and percent-encode a password");
    cut_api_path(path.text);
    text_format(url->base, sizeof url->base, "%s://%s%s%s%s", scheme.text, host.text,
                port.exists ? ":" : "", port.text, path.text);
    text_sanitize(url->base);
    if (user.exists)
        text_format(url->login, sizeof url->login, "%s:%s", user.text,
                    part_of(parts, CURLUPART_PASSWORD, CURLU_URLDECODE).text);
    url->is_loopback = is_loopback(host.text);
    return true;
}

bool url_parse(const char *text, struct url *url, struct error *error)
{
    *url = (struct url){.base = ""};
    if (strlen(text) > LONGEST_URL)
        return FAIL(error, "--url has over %d characters: give just the server's address",
                    LONGEST_URL);
    char whole[sizeof url->base];
    text_format(whole, sizeof whole, "%s%s", strstr(text, "://") ? "" : "http://", text);
    CURLU *const parts = curl_url();
    const bool is_valid =
        parts && curl_url_set(parts, CURLUPART_URL, whole, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK
            ? take_parts(parts, url, error)
            : FAIL(error, "--url is not a valid address: write it as http://127.0.0.1:8080");
    curl_url_cleanup(parts);
    return is_valid;
}
