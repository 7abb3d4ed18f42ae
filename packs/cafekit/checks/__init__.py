"""The validators of documents and skills."""
