"""Prints the job file's JSON Schema, which `docs/job-file.schema.json` holds."""

import json

from owed.jobfile import job_file_schema

print(json.dumps(job_file_schema(), indent=2))
