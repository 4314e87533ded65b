"""Pictures of a position, for every front end. They know no rules."""
