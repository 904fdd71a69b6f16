"""What the notebooks call: parameters, results and verdicts of each study."""
