"""One module for each kind of question, and the steps that they share."""
