/* A program for pfmon.c to trace. */
int main(void)
{
    return 0;
}
