//! One model of a file's machine code, on any processor.
