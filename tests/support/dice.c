/* Rolls seeded random numbers. */
#include "dice.h"

#include "waiting.h"

struct dice dice_for(unsigned stream)
{
    return (struct dice){(uint64_t)number_from_environment("STRESS_SEED", 1) << 32 | stream};
}

unsigned roll(struct dice *dice, unsigned least, unsigned most)
{
    uint64_t bits = dice->state += UINT64_C(0x9e3779b97f4a7c15); /* SplitMix64 */

    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return least + (unsigned)((bits ^ bits >> 31) % ((uint64_t)most - least + 1));
}
