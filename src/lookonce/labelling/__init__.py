"""The labelling page of `lookonce label`: its server, its label files, and the model that drafts boxes."""
