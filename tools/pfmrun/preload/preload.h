/*
 * The stub, which is preloaded into every dynamic program under pfmrun. It names no library and no
 * symbol version, so that it loads with any glibc.
 */
#pragma once

#include "executable.h"
#include "generation.h"

#include <link.h>
#include <string.h>

#define ASAN_ALLOWS_PRELOAD "verify_asan_link_order=0"

/* Holds the path of pfmrun, which the stub starts as a supervisor. */
#define LAUNCHER_VARIABLE "PFMCOMPAT_PRIVATE_LAUNCHER"

/* These hold what pfmrun has added to LD_PRELOAD and to LD_LIBRARY_PATH. */
#define STUB_VARIABLE         "PFMCOMPAT_PRIVATE_STUB"
#define LIBRARY_PATH_VARIABLE "PFMCOMPAT_PRIVATE_LIBRARY_PATH"

/* pfmcompat's variables have this prefix, and are fewer than this. */
#define VARIABLE_PREFIX "PFMCOMPAT_"
#define MAX_VARIABLES   32

/* This model makes pfm_initialize fail. With none, a libpfm might go on to the wrong calls. */
#define NO_SUCH_MODEL "9999"

/* Finds the loaded object that holds `address`. */
bool scan_find_object(const void *address, struct dl_phdr_info *object);

/* Whether the object's code or constants hold this string, with its NUL. */
bool scan_for_string(const struct dl_phdr_info *object, const char *string);

struct generation scan_for_libpfm(const struct dl_phdr_info *object);

/* The ABI that PFMCOMPAT_INTERFACE names, as pfmrun spells it. */
enum abi_id scan_chosen_abi(void);

/* Each stub defines what a libpfm of 3.5 or later, whose code is at `caller`, is told. */
const char *forced_pmu_for(const struct generation *generation, const void *caller);

/* The value of a variable in this environment, or NULL. */
static inline char *stub_variable(char *const *environment, const char *name)
{
    const size_t length = strlen(name);

    for (char *const *entry = environment; length > 0 && entry != NULL && *entry != NULL; entry++)
        if ((*entry)[0] == name[0] && strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

/* Prints one line that begins "pfmcompat: ", unless PFMCOMPAT_LOG is quiet. */
void stub_explain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/*
 * Has this process served as a static program is, for the sake of the libpfm at `libpfm_code`.
 * `model` is NULL or what that libpfm needs. Returns 0, or a negative errno that has been
 * explained.
 */
int fallback_start(const void *libpfm_code, const char *model);

/* The rest is for the stub of x86-64 and arm64 programs. */

/* Whether the object imports or defines a function with this name. */
bool stub_names_function(const struct dl_phdr_info *object, const char *name);

/* Whether the kernel can read this byte. */
bool stub_can_read(const void *address);

/* The program is about to load a library with RTLD_DEEPBIND or dlmopen. */
void plug_ins_expect(bool in_other_namespace);

/* Whether a program with this environment loads the stub, and finds the rest of pfmcompat. */
bool variables_are_whole(char *const *environment);

struct variables {
    char *const *given;
    char *initial[MAX_VARIABLES + 1]; /* those with the prefix, if the given ones lack them */
    size_t slots;                     /* for the entries of the whole environment */
};

/* Finds what the environment lacks. Returns the size for variables_restore, or 0 if that is lost.
 */
size_t variables_recall(struct variables *variables, char *const *environment);

/* Makes the whole environment in `room`. The given variables keep their values. */
char *const *variables_restore(const struct variables *variables, void *room, size_t size);

/* Puts this process under the filter, for the static program that it is about to become. */
int fallback_before_exec(const char *path, const struct executable *executable,
                         char *const *environment);

/* The next definition of a function, which is looked up at the first call. */
#define NEXT_DEFINITION(name)                                                                      \
    __extension__({                                                                                \
        static __typeof__(&(name)) _Atomic next;                                                   \
        if (next == NULL)                                                                          \
            next = (__typeof__(&(name)))hooks_next_definition(#name);                              \
        (__typeof__(&(name)))next;                                                                 \
    })

/* For a call of syscall() that may be an old perfmon call. Returns 0 to go on, or a negative errno.
 */
int old_numbers_check(const void *caller);

/* Has the process served as a static one if any object has a libpfm before 3.5, and says so. */
bool old_numbers_serve_any(void);
