/* Work in user mode, about a millisecond for each unit, in the function that uses the macro. */
#define SPIN(units) for (volatile long turn = 0; turn < (units)*400000L; turn = turn + 1)
