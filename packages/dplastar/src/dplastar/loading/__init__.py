"""From program text to the arrays that the machine loads."""
