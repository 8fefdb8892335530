"""Printing the IR as LLVM assembly that runs a kernel for N lanes at once."""
