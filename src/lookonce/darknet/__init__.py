"""Darknet's cfg and weights files, to and from plain records and arrays."""
