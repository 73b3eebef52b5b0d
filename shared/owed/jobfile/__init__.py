"""The job file: YAML in, checked definitions out, or every error with its line."""

from owed.jobfile.reader import JobFile, parse_job_file, read_job_file
from owed.jobfile.schema import job_file_schema

__all__ = ["JobFile", "job_file_schema", "parse_job_file", "read_job_file"]
