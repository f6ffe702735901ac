"""From submitted files to the gradebook: recognise, repair, run, mark, store."""
