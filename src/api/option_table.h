/* The one table of options, which also feeds the command's flags, its help and saved models. */
#ifndef GBS_API_OPTION_TABLE_H
#define GBS_API_OPTION_TABLE_H

#include "api/options.h"

typedef enum gbs_option_type {
    GBS_TYPE_FLAG,    /* bool */
    GBS_TYPE_INTEGER, /* int64_t */
    GBS_TYPE_REAL,    /* double */
    GBS_TYPE_CHOICE,  /* int */
    GBS_TYPE_TEXT,    /* const char *, NULL when empty */
    GBS_TYPE_LIST,    /* gbs_text_list */
    GBS_TYPE_TABLE,   /* gbs_table_option */
    GBS_TYPE_SIZES    /* gbs_sizes */
} gbs_option_type;

typedef struct gbs_option {
    const char *name;
    size_t offsets[2]; /* in the options; the second is 0 unless two configs have it */
    gbs_option_type type;
    const char *values;
    const char *initial;
    const char *jobs;
    const char *help;
    double least, most;
    bool in_recipe; /* it decides the trained model, so it is saved, and a resume must repeat it */
    unsigned topic; /* a GBS_ON_, or 0 if all types of model heed it */
    const char *section; /* a title for this option and those after it, up to the next title */
} gbs_option;

extern const gbs_option gbs_option_table[];
extern const size_t gbs_option_count;

#endif
