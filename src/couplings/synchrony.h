/* The term of the K-pairwise model (Tkacik and others 2014): within a group of bits or spins, a
 * weight for each number K of units that are on. It comes after the group's pairs. */
#ifndef GBS_COUPLINGS_SYNCHRONY_H
#define GBS_COUPLINGS_SYNCHRONY_H

#include "couplings/coupling.h"

/* It takes no layout. */
extern const gbs_coupling_ops gbs_synchrony;

#endif
