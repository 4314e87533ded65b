"""The native batch in the forms that other libraries expect."""
