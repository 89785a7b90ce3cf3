"""Cases with known answers, labelled by the history and by text matching, and never by the code that they test."""
