"""Terms, and their way from and to text."""
