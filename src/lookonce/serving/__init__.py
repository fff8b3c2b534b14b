"""`lookonce serve`: a detector behind HTTP."""
