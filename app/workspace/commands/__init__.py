"""Parsing, completing and running af's commands in the `:` bar."""
