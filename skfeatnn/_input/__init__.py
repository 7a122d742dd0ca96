"""Reading a user's table: frames, column types and the schema."""
