"""If-then rules that predict a class."""
