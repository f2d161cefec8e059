// RUN: each-level stops %t %s
#include "transplant.h"

int main(void) { return transplant(OPAQUE(256)); }
