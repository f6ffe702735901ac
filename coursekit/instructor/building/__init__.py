"""From an authored notebook and its questions to a verified release and the student bundle."""
