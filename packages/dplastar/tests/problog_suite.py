"""Reads the expected results from the comments of a program in ProbLog's test suite."""

import re


def expected_outcome(text):
    """The name of an error, or a probability for each answer."""
    outcome, in_block = {}, False
    for line in text.splitlines():
        line = line.strip()
        if line.startswith("%Expected outcome:"):
            in_block = True
        elif in_block and line.startswith("% ERROR"):
            return line.split()[2]
        elif in_block and line.startswith("% "):
            term, probability = line[2:].rsplit(maxsplit=1)
            outcome[term.strip()] = float(probability)
        else:
            in_block = False
            if inline := re.match(r"query\((.*)\)\.\s*% outcome: (\S+)", line):
                outcome[inline[1]] = float(inline[2])
    return outcome
