"""Building, grading and reporting. Students never get this part."""
