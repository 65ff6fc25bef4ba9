"""Pure rules. State, a command and the time go in; events come out."""
