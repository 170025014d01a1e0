# The data as it is: one test condition, clean.
{}
