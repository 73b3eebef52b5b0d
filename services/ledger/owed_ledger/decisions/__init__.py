"""The rules, as functions of the book, a message and the time. Nothing here does I/O."""
