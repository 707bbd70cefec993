/* Dense products for training, whose factors are rounded on the way to a 2,896th of the largest
 * number among each 256 terms of a sum. They are twice as fast as floats, and far finer than
 * bfloat16. A row's result does not depend on the rows beside it. */
#ifndef GBS_COUPLINGS_ROUGH_H
#define GBS_COUPLINGS_ROUGH_H

#include "units/values.h"

/* input = values x weights, or input += that, from reals or bits. */
void gbs_rough_input(gbs_values input, bool add, gbs_values values, gbs_panels weights);

/* out = the transpose of `left` x `right`, or out += that. Each is at most a panel wide. */
void gbs_rough_outer(gbs_tile out, bool add, gbs_tile left, gbs_tile right, gbs_ahead ahead);

#endif
