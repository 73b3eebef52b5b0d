"""One module for each subject. A benchmark takes a `Bench`, and yields its figures."""
