"""Grids of runs over arms and seeds, and the verdicts that their results give."""
