/* Makes a plug-in run the old program in a constructor. */
int plug_in_main(int count, char **words);

/* glibc gives a constructor the arguments of the host. */
__attribute__((constructor)) static void run_early(int count, char **words)
{
    plug_in_main(count - 2, words + 2);
}
