/*
 * Decodes the lengths of x86 instructions, to tell an instruction from the same bytes inside
 * another. Decoding that starts at a wrong byte falls into step within a few instructions.
 */
#include "support/x86.h"

#include <string.h>

#define MAX_LENGTH 15

/*
 * What follows each opcode, in rows of 16: m is a ModRM operand, b an 8-bit and z a 32-bit
 * immediate, and M and Z are both. p marks a prefix; immediate_size has the rarer letters.
 */
// clang-format off
static const char ONE_BYTE[] =
    "mmmmbz..mmmmbz.." "mmmmbz..mmmmbz.." "mmmmbzp.mmmmbzp." "mmmmbzp.mmmmbzp."
    "................" "................" "..mmppppzZbM...." "bbbbbbbbbbbbbbbb"
    "MZMMmmmmmmmmmmmm" "..........f....." "oooo....bz......" "bbbbbbbbvvvvvvvv"
    "MMw.mmMZe.w..b.." "mmmmbb..mmmmmmmm" "bbbbbbbbzzfb...." "p.pp..gG......mm";
static const char TWO_BYTE[] =
    "mmmm.........m.M" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "........m.M....."
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "MMMMmmm.mmmmmmmm"
    "zzzzzzzzzzzzzzzz" "mmmmmmmmmmmmmmmm" "...mMmmm...mMmmm" "mmmmmmmmmmMmmmmm"
    "mmMmMMMm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
// clang-format on

struct decoder {
    const uint8_t *next;
    bool is_i386;
    bool has_short_operand;
    bool has_wide_operand;
    bool has_short_address;
    bool is_movable;
    unsigned extension; /* the middle bits of ModRM */
};

static void skip_prefixes(struct decoder *decoder)
{
    for (unsigned count = 0; count < MAX_LENGTH; count++, decoder->next++) {
        const uint8_t byte = *decoder->next;
        const bool is_rex = !decoder->is_i386 && byte >> 4 == 4;

        if (!is_rex && ONE_BYTE[byte] != 'p')
            return;
        decoder->has_wide_operand = is_rex && (byte & 8) != 0;
        decoder->has_short_operand |= byte == 0x66;
        decoder->has_short_address |= byte == 0x67;
    }
}

/* Only plain moves and arithmetic count as movable. */
static bool is_plain(uint8_t opcode)
{
    return (opcode < 0x60 && opcode != 0x0f) || opcode == 0x63 || opcode == 0x68 ||
           opcode == 0x6a || (opcode >= 0x80 && opcode <= 0x8d) ||
           (opcode >= 0xb0 && opcode <= 0xc1) || opcode == 0xc6 || opcode == 0xc7;
}

/* Passes the opcode, with any escape bytes or VEX or EVEX prefix, and returns its letter. */
static char skip_opcode(struct decoder *decoder)
{
    const uint8_t first = *decoder->next++;
    const uint8_t second = *decoder->next;

    decoder->is_movable = is_plain(first) || (first == 0x0f && second >> 4 == 4);
    if (first == 0x0f) {
        decoder->next += second == 0x38 || second == 0x3a ? 2 : 1;
        return TWO_BYTE[second];
    }
    if ((first != 0xc4 && first != 0xc5 && first != 0x62) || (decoder->is_i386 && second < 0xc0))
        return ONE_BYTE[first];

    const unsigned map = first == 0xc5 ? 1 : second & 7U;
    decoder->next += first == 0xc5 ? 2 : first == 0xc4 ? 3 : 4;
    return *(map == 1 ? &TWO_BYTE[decoder->next[-1]] : map == 3 ? "M" : "m");
}

static void skip_operand(struct decoder *decoder)
{
    const unsigned mode = *decoder->next >> 6;
    const unsigned base = *decoder->next & 7U;

    decoder->extension = *decoder->next++ >> 3 & 7U;
    if (mode == 3)
        return;
    if (decoder->is_i386 && decoder->has_short_address) {
        decoder->next += mode == 0 && base == 6 ? 2 : mode;
        return;
    }
    if (mode == 0 && base == 5 && !decoder->is_i386)
        decoder->is_movable = false; /* the address is relative to the instruction */

    const unsigned real_base = base == 4 ? *decoder->next++ & 7U : base;
    decoder->next += mode == 1 ? 1 : mode == 2 || real_base == 5 ? 4 : 0;
}

static size_t immediate_size(const struct decoder *decoder, char letter)
{
    const size_t word = decoder->has_short_operand && !decoder->has_wide_operand ? 2 : 4;

    switch (letter) {
    case 'b':
    case 'M':
        return 1;
    case 'z':
    case 'Z':
        return word;
    case 'v': /* mov to a register */
        return decoder->has_wide_operand ? 8 : word;
    case 'g': /* of this group only test has an immediate */
    case 'G':
        return decoder->extension > 1 ? 0 : letter == 'g' ? 1 : word;
    case 'o': /* an absolute address */
        return (decoder->is_i386 ? 4U : 8U) >> decoder->has_short_address;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'f': /* a far address */
        return decoder->is_i386 ? word + 2 : 0;
    default:
        return 0;
    }
}

static size_t length_at(const struct x86_code *code, size_t at, bool *is_movable)
{
    uint8_t copy[2 * MAX_LENGTH + 2] = {0};
    struct decoder decoder = {.next = copy, .is_i386 = code->is_i386};

    memcpy(copy, code->bytes + at, code->size - at < MAX_LENGTH ? code->size - at : MAX_LENGTH);
    skip_prefixes(&decoder);

    const char letter = skip_opcode(&decoder);
    if (strchr("mMZgG", letter) != NULL)
        skip_operand(&decoder);
    *is_movable = decoder.is_movable;
    return (size_t)(decoder.next - copy) + immediate_size(&decoder, letter);
}

bool x86_starts_instruction(const struct x86_code *code, size_t at, size_t trail[X86_TRAIL_SIZE],
                            size_t *count)
{
    size_t next = at > X86_TRAIL_SIZE ? at - X86_TRAIL_SIZE : 0;

    for (*count = 0; next < at;) {
        bool is_movable = false;

        trail[*count] = next;
        next += length_at(code, next, &is_movable);
        *count = is_movable ? *count + 1 : 0;
    }
    return next == at;
}

bool x86_holds_rdpmc(const struct x86_code *code)
{
    size_t trail[X86_TRAIL_SIZE];
    size_t count = 0;

    /* The instruction is 0f 33, and its second byte is much the rarer. */
    for (size_t at = 1; at < code->size; at++) {
        const uint8_t *found = memchr(code->bytes + at, 0x33, code->size - at);
        if (found == NULL)
            break;
        at = (size_t)(found - code->bytes);
        if (found[-1] == 0x0f && x86_starts_instruction(code, at - 1, trail, &count))
            return true;
    }
    return false;
}
