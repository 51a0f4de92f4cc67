/* What DLPack and the buffer protocol call each element type. */
#include "python/core.h"

const Element elements[] = {
    [ARR_BOOL] = {DL_BOOL, "?"}, [ARR_I8] = {DL_INT, "b"},       [ARR_I16] = {DL_INT, "h"},
    [ARR_I32] = {DL_INT, "i"},   [ARR_I64] = {DL_INT, "l"},      [ARR_U8] = {DL_UINT, "B"},
    [ARR_U16] = {DL_UINT, "H"},  [ARR_U32] = {DL_UINT, "I"},     [ARR_U64] = {DL_UINT, "L"},
    [ARR_F16] = {DL_FLOAT, "e"}, [ARR_BF16] = {DL_BFLOAT, NULL}, [ARR_F32] = {DL_FLOAT, "f"},
    [ARR_F64] = {DL_FLOAT, "d"}, [ARR_C64] = {DL_COMPLEX, "Zf"}, [ARR_C128] = {DL_COMPLEX, "Zd"},
};

bool type_of_code(int code, size_t bytes, arr_type *type) {
    for (*type = 0; *type <= ARR_C128; ++*type)
        if (elements[*type].code == code && arr_type_size(*type) == bytes) return true;
    return false;
}

/* An integer of one size has several letters, so the letter gives only the kind. */
bool type_of_format(const char *format, size_t bytes, arr_type *type) {
    static const char *const letters[] = {
        [DL_INT] = "bhilq", [DL_UINT] = "BHILQ", [DL_FLOAT] = "efd", [DL_BOOL] = "?"};
    if (*format == '@' || *format == '=' || *format == (PY_LITTLE_ENDIAN ? '<' : '>')) format++;
    if (*format == 'Z') return type_of_code(DL_COMPLEX, bytes, type);
    for (int code = 0; code <= DL_BOOL && *format && !format[1]; code++)
        if (letters[code] && strchr(letters[code], *format)) return type_of_code(code, bytes, type);
    return false;
}
