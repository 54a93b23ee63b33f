"""A rover that carries coloured blocks to circles of their colour."""
