// Makes the copies of a function that spoil-steps.py needs.
#ifndef TESTS_AUDIT_COPIES_H
#define TESTS_AUDIT_COPIES_H

#define FOUR(F, n) F(n##0) F(n##1) F(n##2) F(n##3)
#define SIXTEEN(F, n) FOUR(F, n##0) FOUR(F, n##1) FOUR(F, n##2) FOUR(F, n##3)
#define COPIES(F) SIXTEEN(F, 0) SIXTEEN(F, 1) SIXTEEN(F, 2)

#endif
