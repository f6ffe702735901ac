"""Pages that need no script and no network: feedback, the class report and printed exams."""
