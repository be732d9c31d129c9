/* Splits a command into words, and reads flags, options and numbers from them. */
#include "ctl/words.h"

#include <ctype.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE  "\xc2\xa0"
#define QUOTED_LENGTH   80

struct unit {
    const char *names;
    uint64_t factor;
};

static const struct unit NO_UNITS[] = {{NULL, 0}};
static const struct unit COUNT_UNITS[] = {
    {"k", 1000}, {"m", 1000000}, {"g", 1000000000}, {NULL, 0}};
static const struct unit BYTE_UNITS[] = {
    {"b", 1}, {"k|kib|kb", 1 << 10}, {"m|mib|mb", 1 << 20}, {"g|gib|gb", 1 << 30}, {NULL, 0}};
static const struct unit TIME_UNITS[] = {
    {"ns", 1}, {"us|\u00b5s|\u03bcs", NS_PER_US}, {"ms", NS_PER_MS}, {"s", NS_PER_S}, {NULL, 0}};

/* Gives 0 if `word` is none of the units. */
static uint64_t factor_of(const char *word, const struct unit *units)
{
    while (units->names != NULL && !word_is(word, units->names))
        units++;
    return units->factor;
}

static size_t blank_at(const char *text)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        return strlen(BYTE_ORDER_MARK);
    if (strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0)
        return strlen(NO_BREAK_SPACE);
    return isspace((unsigned char)*text) ? 1 : 0;
}

static bool joins(char byte)
{
    return byte == '=' || byte == ',';
}

static char *unquoted(char *word)
{
    const size_t length = strlen(word);

    if (length < 3 || (word[0] != '"' && word[0] != '\'') || word[length - 1] != word[0])
        return word;
    word[length - 1] = '\0';
    return word + 1;
}

/* Makes one word of "64 K" or "1 ms". */
static void join_units(struct words *words)
{
    size_t kept = MIN(words->count, 1);

    for (size_t i = 1; i < words->count; i++) {
        char *word = words->list[i];
        const bool is_unit = factor_of(word, BYTE_UNITS) != 0 || factor_of(word, TIME_UNITS) != 0;

        if (is_unit && isdigit((unsigned char)word[-2]))
            memmove(word - 1, word, strlen(word) + 1);
        else
            words->list[kept++] = word;
    }
    words->count = kept;
}

void words_split(struct words *words, const char *line)
{
    char *end = words->storage;
    bool after_blank = true;

    words->count = 0;
    words->error = 0;
    words->usage = "";
    while (*line != '\0' && !(after_blank && *line == '#')) {
        if (blank_at(line) > 0) {
            line += blank_at(line);
            after_blank = true;
            continue;
        }
        if (words->count == 0) {
            words->list[words->count++] = end;
        } else if (after_blank && !joins(*line) && !joins(end[-1])) {
            *end++ = '\0';
            words->list[words->count++] = end;
        }
        *end++ = *line++;
        after_blank = false;
    }
    *end = '\0';
    join_units(words);
    for (size_t i = 0; i < words->count; i++)
        words->list[i] = unquoted(words->list[i]);
}

static int folded(char byte)
{
    return byte == '_' ? '-' : text_lower(byte);
}

static bool is_among(const char *word, size_t length, const char *names)
{
    for (const char *name = names;; name++) {
        const size_t name_length = strcspn(name, "|");
        size_t same = 0;

        while (same < length && same < name_length && folded(word[same]) == name[same])
            same++;
        if (same == length && same == name_length)
            return true;
        name += name_length;
        if (*name == '\0')
            return false;
    }
}

bool word_is(const char *word, const char *names)
{
    return is_among(word, strlen(word), names);
}

bool word_is_time(const char *word)
{
    return factor_of(word + strspn(word, "+-.0123456789eE"), TIME_UNITS) != 0;
}

void words_reject(struct words *words, const char *word, const char *complaint)
{
    if (words->error == 0)
        words->error = set_error(EINVAL, "\"%.*s\" %s; usage: %s", QUOTED_LENGTH, word, complaint,
                                 words->usage);
}

static const char *remove_at(struct words *words, size_t index)
{
    const char *word = words->list[index];

    words->count--;
    memmove(&words->list[index], &words->list[index + 1], (words->count - index) * sizeof(word));
    return word;
}

const char *words_next(struct words *words, const char *what)
{
    if (words->count > 0)
        return remove_at(words, 0);
    if (words->error == 0)
        words->error = set_error(EINVAL, "%s is missing; usage: %s", what, words->usage);
    return "";
}

const char *words_option(struct words *words, const char *names)
{
    for (size_t i = 0; i < words->count; i++) {
        const size_t length = strcspn(words->list[i], "=");
        if (words->list[i][length] == '=' && is_among(words->list[i], length, names))
            return remove_at(words, i) + length + 1;
    }
    return NULL;
}

bool words_flag(struct words *words, const char *names)
{
    for (size_t i = 0; i < words->count; i++) {
        if (word_is(words->list[i], names)) {
            remove_at(words, i);
            return true;
        }
    }

    const char *value = words_option(words, names);
    if (value != NULL && !word_is(value, "1|yes|on|true|0|no|off|false"))
        words_reject(words, value, "is neither yes nor no");
    return value != NULL && word_is(value, "1|yes|on|true");
}

/* Reads hex after 0x, else decimal, even after a leading zero. False means too large. */
static bool read_digits(const char **text, uint64_t *value)
{
    const bool is_hex = strncasecmp(*text, "0x", 2) == 0 && isxdigit((unsigned char)(*text)[2]);
    char *end;

    errno = 0;
    *value = strtoull(*text, &end, is_hex ? 16 : 10);
    *text = end;
    return errno == 0;
}

/* A number is its digits times a power of ten, so that no value is ever rounded. */
struct number {
    unsigned __int128 digits; /* stops growing far beyond 64 bits */
    long exponent;
    size_t decimals;
};

#define HUGE_NUMBER ((unsigned __int128)1 << 90)

/* Returns false if the text does not begin with a number. */
static bool read_number(const char **text, struct number *number)
{
    const char *at = *text;
    uint64_t hex = 0;

    if (strncasecmp(at, "0x", 2) == 0 && isxdigit((unsigned char)at[2])) {
        number->digits = read_digits(text, &hex) ? hex : HUGE_NUMBER;
        return true;
    }
    if (!isdigit((unsigned char)at[*at == '.']))
        return false;
    for (bool in_fraction = false; isdigit((unsigned char)*at) || (*at == '.' && !in_fraction);
         at++) {
        if (*at != '.')
            number->digits = MIN(number->digits * 10 + (unsigned)(*at - '0'), HUGE_NUMBER);
        number->decimals += in_fraction;
        in_fraction |= *at == '.';
    }
    if (text_lower(*at) == 'e' && isdigit((unsigned char)at[1 + (at[1] == '+' || at[1] == '-')])) {
        const long exponent = strtol(at + 1, (char **)&at, 10);
        number->exponent = MAX(MIN(exponent, MAX_LINE), -MAX_LINE);
    }
    number->exponent -= (long)number->decimals;
    *text = at;
    return true;
}

/* Gives the number that `word` holds from `digits` on. */
static uint64_t magnitude(struct words *words, const char *word, const char *digits,
                          const struct unit *units, uint64_t most)
{
    struct number number = {0};
    const bool is_number = read_number(&digits, &number);
    const uint64_t factor = *digits == '\0' ? 1 : factor_of(digits, units);
    unsigned __int128 value = number.digits * factor;

    if (!is_number || factor == 0)
        words_reject(words, word, "is not a whole number, such as 1000000, 1e6 or 0xf4240");
    if (number.decimals == 3 && number.exponent == -3 && *digits == '\0')
        words_reject(words, word,
                     "may have a decimal point or a thousands separator: leave it out");
    for (; number.exponent > 0 && value < HUGE_NUMBER; number.exponent--)
        value *= 10;
    for (; number.exponent < 0 && value % 10 == 0; number.exponent++)
        value /= 10;
    if (number.exponent < 0)
        words_reject(words, word, "does not come to a whole number");
    if (value > most || number.digits == HUGE_NUMBER)
        words_reject(words, word, "is out of range");
    return words->error == 0 ? (uint64_t)value : 0;
}

static uint64_t quantity(struct words *words, const char *word, const struct unit *units,
                         uint64_t most)
{
    if (word == NULL)
        return 0;
    if (word[0] == '-' && isdigit((unsigned char)word[1]))
        words_reject(words, word, "cannot be negative here");
    return magnitude(words, word, word + (word[0] == '+'), units, most);
}

uint64_t words_count(struct words *words, const char *word, uint64_t most)
{
    return quantity(words, word, most > UINT32_MAX ? COUNT_UNITS : NO_UNITS, most);
}

uint64_t words_value(struct words *words, const char *word)
{
    if (word != NULL && word[0] == '-')
        return -magnitude(words, word, word + 1, COUNT_UNITS, UINT64_MAX);
    return words_count(words, word, UINT64_MAX);
}

uint64_t words_bytes(struct words *words, const char *word)
{
    return quantity(words, word, BYTE_UNITS, UINT64_MAX);
}

uint64_t words_nanoseconds(struct words *words, const char *word)
{
    return quantity(words, word, TIME_UNITS, INT64_MAX);
}

void words_registers(struct words *words, const char *word, uint64_t vector[PFM_PMD_BV])
{
    for (const char *at = word; at != NULL; at = *at == ',' ? at + 1 : NULL) {
        uint64_t number;

        if (!isdigit((unsigned char)*at) || !read_digits(&at, &number) || number >= PFM_MAX_PMDS ||
            (*at != ',' && *at != '\0')) {
            words_reject(words, word, "is not a list of PMDs, such as 0,2");
            return;
        }
        vector[number / 64] |= UINT64_C(1) << number % 64;
    }
}

int words_end(struct words *words)
{
    if (words->count > 0)
        words_reject(words, words->list[0], "is not expected here");
    return words->error;
}
