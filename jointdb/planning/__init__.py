"""From scopes and sizes to a plan. Nothing here knows SQL or sees a weight."""
