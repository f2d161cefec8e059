# What the guards have for musl.

GUARDS :=
