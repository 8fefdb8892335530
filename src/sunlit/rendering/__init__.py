"""Running a job: handing out samples, and adding up what comes back."""
