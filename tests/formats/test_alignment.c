/* FASTA, A2M, A3M and Stockholm. */
#include "cells.h"
#include "formats/table/formats.h"

#define STOCKHOLM(text) temp_text("family.sto", "# STOCKHOLM 1.0\n" text)

static const char *fasta(const char *text)
{
    return temp_text("family.fasta", text);
}

static gbs_table *table_with(const char *path, const char *option, const char *value)
{
    gbs_options *options = options_with(option, value);
    gbs_table *table = NULL;

    assert_ok(gbs_table_read(path, options, &table));
    gbs_options_destroy(options);
    return table;
}

/* Checks the alphabet, and the table as FASTA. It destroys the table. */
static void assert_alignment(gbs_table *table, const char *alphabet, const char *expected)
{
    assert_string_equal(table->alphabet, alphabet);
    assert_string_equal(file_content(written(table, "out.fasta"), NULL), expected);
}

static void wrapped_lines_join_and_names_are_kept(void **state)
{
    (void)state;
    assert_alignment(table_at(fasta("; note\n> one of two\r\nMK V\r\nL-\r\n\r\n>two\nWWWWY")),
                     GBS_PROTEIN, ">one of two\nMKVL-\n>two\nWWWWY\n");
}

static void the_alphabet_is_detected_unless_it_is_given(void **state)
{
    const char *path = fasta(">a\nACGT-\n");

    (void)state;
    assert_cells(table_at(path), "0 1 2 3 4");
    assert_cells(table_with(path, "alphabet", "protein"), "0 1 5 16 20");
    assert_alignment(table_with(path, "alphabet", "rna"), GBS_RNA, ">a\nACGU-\n");
    assert_alignment(table_at(fasta(">a\nacgu\n")), GBS_RNA, ">a\nACGU\n");
    assert_alignment(table_at(fasta(">a\nGAGAGE\n")), GBS_PROTEIN, ">a\nGAGAGE\n");
}

static void ambiguous_letters_are_missing(void **state)
{
    (void)state;
    assert_cells(table_at(fasta(">a\nEBZX*\n")), "3 nan nan nan nan");
    assert_alignment(table_at(fasta(">a\nEBZJ\n")), GBS_PROTEIN, ">a\nEXXX\n");
    assert_alignment(table_at(fasta(">a\nACGTRN\n")), GBS_DNA, ">a\nACGTNN\n");
}

static void insertions_are_dropped_from_a2m_and_a3m(void **state)
{
    const char *expected = ">a\nMK-L\n>b\nMKVL\n";

    (void)state;
    assert_alignment(table_at(fasta(">a\nMK..-L\n>b\nMKeeVL\n")), GBS_PROTEIN, expected);
    assert_alignment(table_at(fasta("#4\t1\n>ss_conf\n9876\n>a\nMK-L\n>b\nMKeeVLq\n")), GBS_PROTEIN,
                     expected);
    assert_says(fasta(">a\nMK-L\n>b\nMKeeVL\n"), "insertions");
}

static void dots_and_lower_case_stay_where_they_are_no_insertions(void **state)
{
    (void)state;
    assert_alignment(table_at(fasta(">a\nAC.U\n>b\nA.GU\n")), GBS_RNA, ">a\nAC-U\n>b\nA-GU\n");
    assert_alignment(table_at(fasta(">a\nacGT\n>b\nACGT\n")), GBS_DNA, ">a\nACGT\n>b\nACGT\n");
}

static void the_format_option_settles_the_insertions(void **state)
{
    (void)state;
    assert_alignment(table_with(fasta(">a\nacGT\n"), "format", "fasta"), GBS_DNA, ">a\nACGT\n");
    assert_alignment(table_with(fasta(">a\nA..T\n"), "format", "a2m"), GBS_DNA, ">a\nAT\n");
}

static void bad_fasta_is_refused_with_its_place(void **state)
{
    (void)state;
    assert_refused(fasta(">a\nMKV\n>b\nMKV\n>c\nMK\n"),
                   "line 5: the sequence \"c\" has length 2, but \"a\" has length 3");
    assert_refused(fasta(">a\nMKV\n>b\nM4V\n"), "line 4, sequence \"b\": \"4\"");
    assert_refused(fasta(">a\n"), "no aligned letters");
}

static void a_letter_outside_the_given_alphabet_is_refused(void **state)
{
    gbs_options *options = options_with("alphabet", "dna");
    gbs_table *table = NULL;

    (void)state;
    assert_int_equal(gbs_table_read(fasta(">a\nACE\n"), options, &table), GBS_ERROR_DATA);
    assert_holds(gbs_last_error(), "position 3: \"E\"");
    gbs_options_destroy(options);
}

static void a_table_whose_first_name_starts_as_fasta_is_not_claimed(void **state)
{
    const char *text = ">50K,age\nyes,31\n";

    (void)state;
    assert_false(gbs_fasta_claims((const uint8_t *)text, strlen(text)));
}

static void the_writer_invents_names_and_refuses_numbers(void **state)
{
    gbs_table *table = NULL;

    (void)state;
    assert_ok(gbs_table_create("samples", 2, 1, GBS_CELLS_BYTE, &table));
    assert_int_equal(gbs_table_write(table, temp_path("out.fasta"), NULL), GBS_ERROR_DATA);
    assert_holds(gbs_last_error(), "write .csv");
    assert_ok(gbs_table_set_alphabet(table, GBS_DNA));
    assert_alignment(table, GBS_DNA, ">sequence_1\nA\n>sequence_2\nA\n");
}

static void stockholm_blocks_join_and_annotation_is_passed_over(void **state)
{
    const char *path = STOCKHOLM(
        "#=GF ID x\n#=GF CC\n#=GS b WT 1\n# note\na MK.\n#=GR a SS HH.\nb MKV\n\na L\nb -\n//\n");

    (void)state;
    assert_alignment(table_at(path), GBS_PROTEIN, ">a\nMK-L\n>b\nMKV-\n");
}

static void stockholm_insertions_go_by_the_reference_line_or_else_by_case(void **state)
{
    const char *expected = ">a\nML\n>b\nM-\n";

    (void)state;
    assert_alignment(table_at(STOCKHOLM("a MKL\nb M--\n#=GC RF x.x\n//\n")), GBS_PROTEIN, expected);
    assert_alignment(table_at(STOCKHOLM("a MkL\nb M.-\n//\n")), GBS_PROTEIN, expected);
}

static void a_second_alignment_gets_a_warning(void **state)
{
    (void)state;
    assert_says(STOCKHOLM("a MK\n//\n# STOCKHOLM 1.0\nb M\n//\n"), "line 4: only the first");
}

static void bad_stockholm_is_refused_with_its_line(void **state)
{
    (void)state;
    assert_refused(STOCKHOLM("a MK\n"), "line 2: the file ends without the \"//\"");
    assert_refused(STOCKHOLM("//\n"), "line 2: the alignment ends with no sequence");
    assert_refused(STOCKHOLM("a MK\nb MK\n\na V\n//\n"), "line 3: the sequence \"b\" has length 2");
    assert_refused(STOCKHOLM("a MK\nb MK\nb MV\n//\n"), "give each sequence its own name");
    assert_refused(STOCKHOLM("a MK\n# STOCKHOLM 1.0\nb MV\n//\n"), "line 3: another alignment");
    assert_refused(STOCKHOLM("a\n//\n"), "line 2: \"a\" stands alone");
    assert_refused(STOCKHOLM("#=GS b WT 1\na MK\n//\n"), "without the sequence \"b\"");
    assert_refused(STOCKHOLM("#=GFX a\n"), "line 2: \"#=GFX\"");
    assert_refused(STOCKHOLM("#=GF\n"), "line 2: #=GF has no tag");
    assert_refused(STOCKHOLM("#=GF ID\n"), "line 2: #=GF ID has no value");
    assert_refused(STOCKHOLM("a MK\n#=GC RF xxx\n//\n"), "RF has 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrapped_lines_join_and_names_are_kept),
        cmocka_unit_test(the_alphabet_is_detected_unless_it_is_given),
        cmocka_unit_test(ambiguous_letters_are_missing),
        cmocka_unit_test(insertions_are_dropped_from_a2m_and_a3m),
        cmocka_unit_test(dots_and_lower_case_stay_where_they_are_no_insertions),
        cmocka_unit_test(the_format_option_settles_the_insertions),
        cmocka_unit_test(bad_fasta_is_refused_with_its_place),
        cmocka_unit_test(a_letter_outside_the_given_alphabet_is_refused),
        cmocka_unit_test(a_table_whose_first_name_starts_as_fasta_is_not_claimed),
        cmocka_unit_test(the_writer_invents_names_and_refuses_numbers),
        cmocka_unit_test(stockholm_blocks_join_and_annotation_is_passed_over),
        cmocka_unit_test(stockholm_insertions_go_by_the_reference_line_or_else_by_case),
        cmocka_unit_test(a_second_alignment_gets_a_warning),
        cmocka_unit_test(bad_stockholm_is_refused_with_its_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
