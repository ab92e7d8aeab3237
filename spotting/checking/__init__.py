"""What is wrong with a data set, what it holds, and whether its labels line up."""
