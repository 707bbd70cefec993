/* Sequences as a file spells them, on their way to a table. */
#ifndef GBS_FORMATS_ALIGNMENT_ALIGNMENT_H
#define GBS_FORMATS_ALIGNMENT_ALIGNMENT_H

#include "formats/stream/input.h"
#include "formats/table/table.h"

typedef struct gbs_sequence {
    char *name;
    size_t line;   /* on which it starts */
    char *letters; /* with every gap but '.' spelt '-' */
    size_t length, capacity;
    size_t chunks; /* the lines that gave its letters */
} gbs_sequence;

typedef struct gbs_alignment {
    const char *origin;
    const char *alphabet; /* as the config gives it, or NULL */
    gbs_sequence *sequences;
    size_t count, capacity;
    gbs_focus focus;
    gbs_arena arena;
} gbs_alignment;

/* Release it even on failure. */
gbs_status gbs_alignment_begin(gbs_alignment *alignment, const gbs_input *input,
                               const gbs_read_config *config);

/* Adds a sequence of no letters, at the end. */
gbs_status gbs_alignment_add(gbs_alignment *alignment, const char *name, size_t line);

/* Appends the letters and gaps of `text`, from the given line, to sequence number `row`. */
gbs_status gbs_alignment_extend(gbs_alignment *alignment, size_t row, const char *text,
                                size_t line);

/* Fails unless all sequences have one length, in a format of blocks. There the lines of one name
 * make one sequence. */
gbs_status gbs_alignment_check_blocks(const gbs_alignment *alignment);

/* Lower case and '.' mark insertions in A2M. */
static inline bool gbs_is_insertion(char letter)
{
    return (letter >= 'a' && letter <= 'z') || letter == '.';
}

/* Sets `focus` by the sequence of that name, before any insertions are dropped. */
gbs_status gbs_alignment_focus(gbs_alignment *alignment, bool has_insertions,
                               const gbs_context *ctx, const char *wanted);

/* Keeps a focus's columns, in sequences that are as long as its alignment or as its residues. */
void gbs_alignment_keep(gbs_alignment *alignment, const gbs_focus *focus);

/* The table of the letters' numbers. Insertions are dropped if the caller knows of them, if the
 * option "format" is "a2m", or if that is "auto" and the sequences show the rule. */
gbs_status gbs_alignment_to_table(gbs_alignment *alignment, bool has_insertions,
                                  const gbs_context *ctx, const gbs_read_config *config,
                                  gbs_table **table);

void gbs_alignment_release(gbs_alignment *alignment);

#endif
