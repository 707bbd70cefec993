/* The limits on what is read, which docs/files.md states for users. The limit on a column's
 * categories belongs to the units, and is GBS_MAX_CATEGORIES. */
#ifndef GBS_FORMATS_STREAM_LIMITS_H
#define GBS_FORMATS_STREAM_LIMITS_H

enum {
    GBS_MAX_COLUMNS = 1 << 24, /* an RBM of this many, with 64 hidden units, has 4 GB of weights */

    /* In bytes. */
    GBS_LONGEST_LINE = 1 << 28,       /* 16 for each of the most columns */
    GBS_LONGEST_CELL = 1 << 24,       /* a few novels; a quote that is never closed ends here */
    GBS_LONGEST_TOKEN = 4096,         /* beyond web addresses, and short of an encoded picture */
    GBS_LONGEST_NPY_HEADER = 1 << 20, /* only a structured type needs more than a line */
    GBS_LONGEST_JSON = 100000000,     /* the limit of the official reader of safetensors */

    GBS_DEEPEST_JSON = 16,    /* lists and objects within each other; ours go four deep */
    GBS_MAX_DIMENSIONS = 64,  /* NumPy's limit */
    GBS_WIDEST_PNG = 1000000, /* libpng's own limit, which bounds its buffers */

    /* Deflate reaches 1,032 to 1 on one byte repeated, and doubles of which one in a thousand is
     * not zero come to 770. Up to the free size, in bytes, any ratio passes. */
    GBS_MAX_GZIP_RATIO = 950,
    GBS_FREE_GZIP_SIZE = 1 << 27
};

#endif
