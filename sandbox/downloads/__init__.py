"""The recording proxy through which containers download, and the store of what it fetched."""
