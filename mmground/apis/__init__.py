"""What the command, the tools and users' programs call."""
