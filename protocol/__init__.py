"""The wire contract: models, errors and limits. Imports nothing from the other layers."""
