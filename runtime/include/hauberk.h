/* What a program can say to Hauberk. With other compilers, all of it compiles
 * to nothing. */
#ifndef HAUBERK_H
#define HAUBERK_H

/* Exempts a function from a comma-separated list of protections:
 *
 *   HAUBERK_EXEMPT("returns") void redirect_own_return(void);
 */
#if defined(__has_attribute)
#if __has_attribute(no_hauberk)
#define HAUBERK_EXEMPT(protections) __attribute__((no_hauberk(protections)))
#endif
#endif
#ifndef HAUBERK_EXEMPT
#define HAUBERK_EXEMPT(protections)
#endif

/* hauberk_sign(&object) vouches for what the object holds now: its code
 * pointers if it has any, or else its value, of up to eight bytes.
 *
 * hauberk_check(&object) is the object's value. It is a violation if that is
 * not what was signed there last.
 *
 * The others are libc's functions, whose headers they need. They carry valid
 * code pointers along even in a strict build. */
#ifdef __HAUBERK_POINTERS__
#ifdef __cplusplus
extern "C" {
#endif
/* The compiler replaces each call of these. */
void __hauberk_signed(const volatile void *);
void *__hauberk_checked(const volatile void *);
void *__hauberk_moved(const void *);
#ifdef __cplusplus
}
#endif
#define hauberk_sign(pointer) __hauberk_signed(pointer)
#define hauberk_check(pointer)                                                 \
  (*(__typeof__(pointer))__hauberk_checked(pointer))
#define HAUBERK_MOVED_(pointer) __hauberk_moved(pointer)
#else
#define hauberk_sign(pointer) ((void)(pointer))
#define hauberk_check(pointer) (*(pointer))
#define HAUBERK_MOVED_(pointer) (pointer)
#endif

#define hauberk_memcpy(to, from, size) memcpy(to, HAUBERK_MOVED_(from), size)
#define hauberk_memmove(to, from, size) memmove(to, HAUBERK_MOVED_(from), size)
#define hauberk_realloc(block, size) realloc(HAUBERK_MOVED_(block), size)
#define hauberk_qsort(base, count, size, compare)                              \
  qsort(HAUBERK_MOVED_(base), count, size, compare)

#endif
