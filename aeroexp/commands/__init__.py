"""What the command line and the Python interface do, a module for each kind of command."""
