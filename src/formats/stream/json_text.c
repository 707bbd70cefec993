/* JSON is measured before jansson sees it, as jansson knows no limit on memory. */
#include "formats/stream/json_text.h"

#include <stdlib.h>

#include "base/files/output.h"
#include "base/report.h"

#include "base/memory.h"
#include "formats/stream/limits.h"

/* The least that jansson takes for each, on a 64-bit machine. */
enum {
    OBJECT_BYTES = 224,
    LIST_BYTES = 128,
    VALUE_BYTES = 40
};

typedef struct extent {
    size_t deepest;
    double bytes;
} extent;

/* The place of the quote that ends the string which opens at `at`, or else one past the text. */
static size_t string_end(const char *text, size_t length, size_t at)
{
    for (at++; at < length && text[at] != '"'; at++)
        at += text[at] == '\\';
    return at;
}

static extent measure(const char *text, size_t length)
{
    extent found = {0};

    for (size_t at = 0, depth = 0; at < length; at++) {
        if (text[at] == '"') {
            at = string_end(text, length, at);
        } else if (text[at] == '{' || text[at] == '[') {
            found.deepest = gbs_max(found.deepest, ++depth);
            found.bytes += text[at] == '{' ? OBJECT_BYTES : LIST_BYTES;
        } else if (text[at] == '}' || text[at] == ']') {
            depth -= depth > 0;
        } else if (text[at] == ',') {
            found.bytes += VALUE_BYTES;
        }
    }
    return found;
}

static gbs_status explain(const json_error_t *error)
{
    if (json_error_code(error) == json_error_duplicate_key)
        return GBS_FAIL(GBS_ERROR_DATA, "has a key twice, on line %d", error->line);
    return GBS_FAIL(GBS_ERROR_DATA, "is not JSON on line %d: %s", error->line, error->text);
}

gbs_status gbs_json_parse_object(const char *text, size_t length, json_t **object)
{
    json_error_t error;

    *object = NULL;
    if (length > GBS_LONGEST_JSON)
        return GBS_FAIL(GBS_ERROR_DATA, "is longer than %d bytes", GBS_LONGEST_JSON);

    const extent found = measure(text, length);
    if (found.deepest > GBS_DEEPEST_JSON)
        return GBS_FAIL(GBS_ERROR_DATA, "nests more than %d deep", GBS_DEEPEST_JSON);
    GBS_TRY(gbs_check_memory(found.bytes));

    GBS_TRY(gbs_json_parse(text, length, object, &error));
    if (*object == NULL)
        return explain(&error);
    if (json_is_object(*object))
        return GBS_OK;
    json_decref(*object);
    *object = NULL;
    return GBS_FAIL(GBS_ERROR_DATA, "is no JSON object");
}

static gbs_status write_line(FILE *stream, const void *text)
{
    fprintf(stream, "%s\n", (const char *)text);
    return GBS_OK;
}

gbs_status gbs_write_json(json_t *json, const char *path, bool replace)
{
    char *text = gbs_json_text(json, JSON_INDENT(1));
    const gbs_status status =
        text != NULL ? gbs_write_file(path, replace, write_line, text) : gbs_json_failure();

    free(text);
    json_decref(json);
    return status;
}
