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

#endif
