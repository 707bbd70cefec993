/* An alphabet is its letters in the order of their numbers, with any gap "-" last. A focus numbers
 * the columns of an alignment by the residues of one sequence. */
#ifndef GBS_FORMATS_TABLE_ALPHABETS_H
#define GBS_FORMATS_TABLE_ALPHABETS_H

#include "base/memory.h"

#define GBS_PROTEIN "ACDEFGHIKLMNPQRSTVWY-"
#define GBS_DNA "ACGT-"
#define GBS_RNA "ACGU-"

/* The letters of "protein", "dna" or "rna", and none for "auto". Any other text is itself. */
const char *gbs_alphabet_named(const char *name);

/* One of those three names, or else the letters. */
const char *gbs_alphabet_name(const char *letters);

/* Checks a name or some letters, and gives the letters with any gap last. `place` starts the
 * message. */
gbs_status gbs_make_alphabet(gbs_arena *arena, const char *text, const char *place,
                             const char **letters);

/* The first takes NULL, which is no alphabet. The second says whether there are small letters. */
bool gbs_has_gap(const char *letters);
bool gbs_heeds_case(const char *letters);

/* A letter in the alphabet's case, and with its choice between T and U. */
char gbs_spell_letter(const char *alphabet, char letter);

enum {
    GBS_KEPT = 'x',
    GBS_DROPPED = '.'
};

typedef struct gbs_focus {
    const char *name;    /* NULL where only some residues are known, as from another program */
    const char *letters; /* of each residue, with '?' for unknown. NULL where there is no focus */
    const char *marks;   /* whether each of those has a column */
    const char *columns; /* and whether each column of the whole alignment is kept */
    int64_t first;       /* the number of the first residue */

    /* What gbs_focus_copy() derives: the number of each kept column. */
    const int64_t *numbers;
    size_t count;
} gbs_focus;

void gbs_focus_copy(gbs_arena *arena, gbs_focus *to, gbs_focus from);

#endif
