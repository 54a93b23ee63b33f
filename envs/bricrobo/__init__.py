"""A rover that carries coloured blocks to circles of their colour."""

__all__: list[str] = []
