"""Writing conditions as SQL, in the standard's syntax or a named dialect's."""
