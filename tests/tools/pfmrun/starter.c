/* Usage: starter [-i] FUNCTION PROGRAM ARGUMENT. With -i, libc's function gets no variables. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(name) (strcmp(argv[1], name) == 0)

int main(int argc, char **argv)
{
    if (argc > 1 && IS("-i")) {
        environ[0] = NULL;
        argc--;
        argv++;
    }
    if (argc != 4)
        return 2;

    char **words = argv + 2;
    pid_t child = 0;
    int status = 0;

    if (IS("execve"))
        execve(words[0], words, environ);
    else if (IS("execv"))
        execv(words[0], words);
    else if (IS("execvp"))
        execvp(words[0], words);
    else if (IS("execvpe"))
        execvpe(words[0], words, environ);
    else if (IS("execl"))
        execl(words[0], words[0], words[1], NULL);
    else if (IS("execlp"))
        execlp(words[0], words[0], words[1], NULL);
    else if (IS("execle"))
        execle(words[0], words[0], words[1], NULL, environ);
    else if (IS("fexecve"))
        fexecve(open(words[0], O_RDONLY | O_CLOEXEC), words, environ);
#if __GLIBC_PREREQ(2, 34)
    else if (IS("execveat"))
        execveat(open(words[0], O_RDONLY | O_CLOEXEC), "", words, environ, AT_EMPTY_PATH);
#endif
    else
        errno = (IS("posix_spawn") ? posix_spawn : posix_spawnp)(&child, words[0], NULL, NULL,
                                                                 words, environ);
    if (child == 0 || errno != 0)
        err(1, "%s", argv[1]);
    if (wait(&status) != child || waitpid(-1, NULL, __WALL | WNOHANG) >= 0)
        errx(1, "the starter has a child that it did not start");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
