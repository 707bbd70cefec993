/* The parts of the page that show rows and weights. Each has a bound on its size. */
#ifndef GBS_DIAGNOSE_PAGE_H
#define GBS_DIAGNOSE_PAGE_H

#include "diagnose/chart.h"
#include "diagnose/diagnosis.h"

/* Whether rows are pictures, with one number for each pixel. */
bool gbs_has_pictures(const gbs_diagnosis *job);

/* How many pictures a grid shows. */
size_t gbs_picture_count(const gbs_diagnosis *job);

/* Samples beside data, as pictures or column by column. */
gbs_status gbs_show_samples(FILE *page, const gbs_diagnosis *job);

/* The strongest hidden units' weights, as pictures or as a heat map. */
gbs_status gbs_show_weights(FILE *page, gbs_diagnosis *job);

#endif
