"""One reader for each label format. `recognition` picks the reader, and `assembly` checks what it finds."""
