"""Pictures of one model from many views, in the forms that reconstruction tools read."""
