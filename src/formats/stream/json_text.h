/* JSON from a file, and into one. */
#ifndef GBS_FORMATS_STREAM_JSON_TEXT_H
#define GBS_FORMATS_STREAM_JSON_TEXT_H

#include "base/json.h"

/* Reads one object. The message of a GBS_ERROR_DATA is a few words to follow the text's name, such
 * as "has a key twice, on line 3". */
gbs_status gbs_json_parse_object(const char *text, size_t length, json_t **object);

/* It takes over `json`, which is NULL if memory ran out. */
gbs_status gbs_write_json(json_t *json, const char *path, bool replace);

#endif
